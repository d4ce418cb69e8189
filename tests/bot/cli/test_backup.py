import pytest


@pytest.mark.heavy
def test_a_backup_taken_while_up_runs_restores_into_a_new_state_folder(product, model, repository, tmp_path):
    product.use_model(model)
    product.up(repository.path)
    product.ok("issue", "create", "Add alpha")
    assert product.json("backup", "crew.zip")["tables"]["issue"] == 1
    assert "exists already" in product.refusal("backup", "crew.zip")
    assert "stop it" in product.refusal("restore", "crew.zip", "--force")
    product.stop()

    product.settings["HOME"] = str(tmp_path / "new")
    assert "Restored 1 workspace and 1 issue" in product.ok("restore", "crew.zip")
    assert [issue["title"] for issue in product.json("issue", "list")] == ["Add alpha"]
