import pandas as pd

import orebox as ob
from tests.window.whole.actions import settle


def titles(window):
    tabs = window.workspace.figures.tabs
    return [tabs.tabText(index) for index in range(tabs.count())]


def test_a_version_is_kept_and_the_old_table_stays_until_the_change_is_shown(estimated, user):
    session, space = estimated.session, estimated.workspace
    session.apply(ob.GradeTonnage(length_unit="m", density=2, recoverable=False))
    estimated.commands["keep"].trigger()
    user.click(user.dialog().confirm)
    user.wait_for(lambda: session.status("versions") == "current")
    session.apply(session.given("tonnage").replace(density=3))
    session.select("tonnage")
    settle(estimated, user)
    assert "Grade and tonnage" in titles(estimated) and space.figures.banner.isVisibleTo(
        space.figures
    )
    session.select("changes")
    user.click(space.step_form.run_button)
    settle(estimated, user)
    tonnes = session.project.result("changes").total["Tonnes"]
    assert round(tonnes["Density changed"] / tonnes["Before"], 9) == 0.5
    assert titles(estimated)[0] == "Change by cause"
    estimated.commands["unkeep"].trigger()
    user.click(user.dialog().confirm)
    assert session.given("versions").kept == ()


def test_a_dropped_block_file_is_imported(window, user, tmp_path):
    blocks = pd.DataFrame({"x": [5, 15], "y": 5, "z": 5, "dx": 10, "dy": 10, "dz": 10, "Au": 1})
    blocks.to_csv(tmp_path / "theirs.csv", index=False)
    window.files.open_dropped([tmp_path / "theirs.csv"])
    user.wait_for(lambda: window.session.status("imported") == "current")
    settle(window, user)
    assert titles(window) == ["Columns of the imported model"]


def test_a_block_file_far_from_the_holes_gets_a_message(estimated, user, tmp_path):
    (tmp_path / "local.csv").write_text("x,y,z,dx,dy,dz,Au\n5,5,5,10,10,10,1\n")
    estimated.files.open_dropped([tmp_path / "local.csv"])
    user.wait_for(lambda: estimated.session.failure)
    assert "may be in other coordinates" in estimated.workspace.guide.message.text()
