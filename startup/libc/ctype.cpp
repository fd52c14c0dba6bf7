// Character classes of the "C" locale.
#include <ctype.h>

namespace {
bool within(int character, int first, int last) { return character >= first && character <= last; }
} // namespace

int isascii(int character) { return within(character, 0, 127); }
int isdigit(int character) { return within(character, '0', '9'); }
int islower(int character) { return within(character, 'a', 'z'); }
int isupper(int character) { return within(character, 'A', 'Z'); }
int isgraph(int character) { return within(character, '!', '~'); }
int isprint(int character) { return within(character, ' ', '~'); }
int isalpha(int character) { return islower(character) || isupper(character); }
int isalnum(int character) { return isalpha(character) || isdigit(character); }
int isblank(int character) { return character == ' ' || character == '\t'; }
int iscntrl(int character) { return isascii(character) && !isprint(character); }
int ispunct(int character) { return isgraph(character) && !isalnum(character); }
int isspace(int character) { return character == ' ' || within(character, '\t', '\r'); }
int isxdigit(int character) { return isdigit(character) || within(tolower(character), 'a', 'f'); }
int tolower(int character) { return isupper(character) ? character - 'A' + 'a' : character; }
int toupper(int character) { return islower(character) ? character - 'a' + 'A' : character; }
