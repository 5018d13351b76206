import re
import shlex

from scripts.generate_reference import PAGE, ROOT, reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_matches_the_code():
    assert PAGE.read_text() == reference(), "Run `make generate`."


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in _anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_each_example_prints_what_its_page_shows(byway, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in re.findall(r"^byway ((?:simulate|import sim).*)", PAGES[0].read_text(), re.MULTILINE):
        assert byway(*command.split()).code == 0
    blocks = [
        block for page in PAGES for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    examples = [each.split("\n", 1) for block in blocks for each in block.split("$ byway ")[1:]]
    assert len(examples) > 5
    for command, printed in examples:
        assert byway(*shlex.split(command)).out == printed, command


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
