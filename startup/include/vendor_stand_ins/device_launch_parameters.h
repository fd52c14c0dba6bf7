// Stands in for the vendor's header. The config file has already included the vocabulary.
#pragma once
