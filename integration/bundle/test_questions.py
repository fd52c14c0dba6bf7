"""The bundle's questions, put to the simulator, whose answers are known."""


def test_every_question_gets_its_answer(tools, arch):
    result = tools.run(tools.source / "integration/bundle/questions", tools.build, arch,
                       env={"LARGE_IMAGE": "questions"}, timeout=600)
    assert (result.returncode, result.stderr) == (0, "")
    notice, *lines = result.stdout.splitlines()
    answers = dict(line.removeprefix(f"{arch} ").split(": ", 1) for line in lines)
    assert "say nothing of a GPU" in notice and "no answer" not in answers.values()
    nvidia = arch.startswith("sm_")
    expected = {"a plain test": "passes", "a trap": "trapped",
                "a tall grid": "fails" if nvidia else "passes",
                "the line of undefined behaviour": "questions.cpp:", "a stack overflow": "fails",
                "the flag after sub.cc or v_div_scale": "is 0" if nvidia else "is 1",
                "the test after a hang": "PASSED  ] 1 test", "a host call": " ns",
                "a large block with an indirect call": "passes", "a launch from a test": " ns",
                "a large launch that needs a stack": "passes", "a passing test": " ns"}
    expected |= ({"an atomic on the stack": "fails", "loading, linked": " us"} if nvidia else
                 {"a stray store, with a fault delay of 0 s": "5 times of 5",
                  "core files after a trap": "0"})
    for question, part in expected.items():
        assert part in answers[question], answers
    assert answers["a bare launch"].removesuffix(" ns").isdigit()
