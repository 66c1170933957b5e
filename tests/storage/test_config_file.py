import pytest

import jb
from jb.config import load_config
from jb.storage.config_file import save_exclusions

NOTES = {"Private/Diary.md": "Diary.", 'Say "hi".md': "Hello.", "Open.md": "Open.", "Old.md": "Old."}


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nvault = '{root}'\nexclude = ['Old'] # kept\n\n[budget]\nbatches = 2\n",
        "\ufeff# mine\r\nexclude = ['Old']\r\nvault = '{root}/'\r\n",
        "# mine\n[vaults.'{root}/']\nexclude = [\n  'Old',\n]\n[budget]\nturns = 2\n[vaults.'{root}/Private']",
        "# mine\nexclude = ['Old']\nvaults = {{}}\n",
        "# mine\nexclude = ['Old']\n[budget]\nbatches = 2",
    ],
)
def test_saved_exclusions_apply_and_comments_survive(create_vault, write_user_config, text):
    root = create_vault(NOTES)
    write_user_config(text.format(root=root))
    for _ in range(2):
        path = save_exclusions(["Private", 'Say "hi"'], root, load_config())
    assert list(jb.Vault(root).notes) == ["Open.md"]
    assert path.read_text().startswith("# mine") and path.read_text().count('"Private"') == 1


def test_the_file_is_created_and_other_vaults_are_unaffected(create_vault, tmp_path):
    root, other_root = create_vault(NOTES), create_vault(NOTES, tmp_path / "other")
    save_exclusions(["Private"], root, load_config())
    assert (len(jb.Vault(root).notes), len(jb.Vault(other_root).notes)) == (3, 4)


def test_an_invalid_file_is_not_overwritten(create_vault, write_user_config):
    config = load_config()
    write_user_config("exclude = [")
    with pytest.raises(jb.JbError, match="not valid TOML"):
        save_exclusions(["Private"], create_vault(NOTES), config)
    assert config.user_file.read_text() == "exclude = ["
