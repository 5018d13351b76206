import re
import shlex
import shutil

from scripts.generate_reference import PAGE, ROOT, reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = re.compile(r"```console\n(.*?)```", re.DOTALL)
PROGRAM = re.compile(r"```python\n([^`]*)```\n\n```text\n(.*?)```", re.DOTALL)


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


def test_each_example_prints_what_its_page_shows(byway, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in re.findall(r"^byway ((?:simulate|import sim).*)", PAGES[0].read_text(), re.MULTILINE):
        assert byway(*command.split()).code == 0
    commands = programs = 0
    for page in PAGES:
        text, names = page.read_text(), {}
        monkeypatch.setenv("BYWAY_DATA_DIR", str(shutil.copytree(byway.data_dir, tmp_path / page.stem)))
        for example in "".join(COMMANDS.findall(text)).split("$ byway ")[1:]:
            command, printed = example.split("\n", 1)
            assert _shown(byway(*shlex.split(command))) == printed, command
            commands += 1
        for program, printed in PROGRAM.findall(text):
            exec(program, names)
            assert capfd.readouterr().out == printed, program
            programs += 1
    assert commands > 5
    assert programs > 5


def _shown(outcome):
    """A command's result or, if it has none, its notices. Those of slow work come only at times."""
    return outcome.out or re.sub(r".*\.\.\.\n", "", outcome.err)


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
