gridtest_stage_headers(gridtest-shared-logic-headers include)
