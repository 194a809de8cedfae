"""The page that lists every column."""

import runpy

import children

import pg_env


def test_the_page_is_current_and_has_each_column_at_its_index():
    script = runpy.run_path(str(children.ROOT / "docs" / "columns.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page == script["page"](), "run python docs/columns.py"
    sections = {part.partition("\n")[0]: part for part in page.split("\n### ")}
    layout = pg_env.Game().layout_of("entities")
    for table, columns in layout.columns.items():
        for index, name in enumerate(columns):
            assert f"| `{name}` | {index} |" in sections[f'`observation["{table}"]`']
