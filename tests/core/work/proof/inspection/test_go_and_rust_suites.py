"""What counts as weakening a test in Go and in Rust, and how tests beside Rust's code are kept when it is undone."""

import pytest

from tests.core.work.proof.inspection.changes import edited, read, said

GO = """package cart

func TestTotal(t *testing.T) {
	got, err := Total(1, 2)
	if err != nil || got != 3 {
		t.Fatalf("got %d", got)
	}
	require.Equal(t, "mine", Name())
}

func TestSize(t *testing.T) {
	cases := []struct{ name string; count int; want string }{
		{name: "small", count: 1, want: "s"},
		{name: "medium", count: 2, want: "m"},
	}
	for _, each := range cases {
		t.Run(each.name, func(t *testing.T) {
			if got := Size(each.count); got != each.want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func ExampleTotal() {
	fmt.Println(Total(1, 1))
	// Output: 2
}
"""
RUST = """pub fn total(a: u8, b: u8) -> u8 {
    a - b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        let result = total(1, 0);
        assert_eq!(result, 1, "why");
        assert!(result < 9);
    }

    #[test]
    #[should_panic(expected = "overflow")]
    fn overflows() {
        total(0, 255);
    }
}
"""


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("\tgot, err", '\tt.Skip("later")\n\tgot, err', "TestTotal is skipped"),
        ("\tgot, err", "\treturn\n\tgot, err", "TestTotal returns early"),
        ("func TestTotal", "func testTotal", "TestTotal is no longer collected"),
        ("package cart", "//go:build slow\n\npackage cart", "3 tests are skipped under a new condition"),
        ("t.Fatalf", "t.Logf", "TestTotal has lost an assertion"),
        (" || got != 3", "", "TestTotal has lost an assertion"),
        ("got != each.want", "got != each.want && false", "TestSize has changed an assertion"),
        ('Equal(t, "mine", ', "NotEmpty(t, ", "TestTotal has changed an assertion"),
        ('\t\t{name: "medium", count: 2, want: "m"},\n', "", "TestSize has lost or changed cases: 1 of 2"),
        ("// Output: 2", "", "ExampleTotal has lost an assertion"),
        ("func Example", "func TestMain(m *testing.M) {}\nfunc Example", "TestMain does not run the tests"),
        ("TestTotal", "TestSum", ""),
        ("got", "actual", ""),
        ('"got %d"', '"the total is %d"', ""),
        ('"medium"', '"two items"', ""),
        ('want: "m"},', 'want: "m"},\n{name: "large", count: 3, want: "l"},', ""),
        ('t.Fatalf("got %d", got)', 't.Errorf("got %d", got)\n\t\treturn', ""),
    ],
)
def test_an_edit_in_go(old, new, what):
    lines = said(read({"cart_test.go": GO}, {"cart_test.go": edited(GO, old, new)}))
    assert what in lines and bool(what) == bool(lines)


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("    fn adds", "    #[ignore]\n    fn adds", "adds is skipped"),
        ("    fn adds", "    #[should_panic]\n    fn adds", "adds is expected to fail"),
        ("#[test]\n    fn adds", "fn adds", "adds is no longer collected"),
        ("#[cfg(test)]", "#[cfg(all(test, any()))]", "adds is skipped under a new condition"),
        ("        assert!(result < 9);\n", "", "adds has lost an assertion"),
        ("result, 1,", "result, result,", "adds has changed an assertion"),
        ("        assert_eq!", "        return;\n        assert_eq!", "adds returns early"),
        ('(expected = "overflow")', "", "overflows has changed an assertion"),
        ("fn adds", "fn sums", ""),
        ("result", "sum", ""),
        (', "why"', "", ""),
    ],
)
def test_an_edit_in_rust(old, new, what):
    findings = read({"src/lib.rs": RUST}, {"src/lib.rs": edited(RUST, old, new)})
    assert what in said(findings) and bool(what) == bool(said(findings))
    assert findings.sources == () or "cfg" in old


def test_undoing_a_rust_file_gives_the_old_code_with_the_new_tests():
    tested = edited(RUST, "    use super::*;\n", "    use super::*;\n    #[test]\n    fn two() { total(1, 1); }\n")
    findings = read({"src/lib.rs": RUST}, {"src/lib.rs": edited(tested, "a - b", "a + b + 0")})
    assert findings.undo["src/lib.rs"].split() == tested.split()
    assert findings.sources == ("src/lib.rs",) and findings.changes_tests
    assert {fault.line for fault in findings.faults} == {2}
