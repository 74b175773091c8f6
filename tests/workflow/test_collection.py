from workspaces import Workspace, jobs_in, reasons_in


def test_a_collection_has_a_front_page_that_follows_its_studies(tmp_path):
    workspace = Workspace.create(tmp_path)

    def collect(config):
        config["studies"]["tiny"] |= {"against": "own", "title": "A tiny study"}
        config["collections"] = {"front": {"studies": ["tiny"]}}

    workspace.configure(collect)
    assert "Results are in results/front/" in workspace.run("front")
    page = (tmp_path / "results/front/report.html").read_text()
    assert "A tiny study" in page
    assert "Where own loses, by F" in page
    assert "Where own loses, by F" in (tmp_path / "results/tiny/report.html").read_text()
    assert workspace.planned("front") == set()

    workspace.configure(lambda config: config["studies"]["tiny"].update(against="wpnb"))
    output = workspace.dry_run("front")
    assert "write the overview of front" in jobs_in(output)
    touched = "tests, tables, figures, report and overview"
    assert reasons_in(output) == [f"studies.tiny.against changed from own to wpnb -> {touched}"]
