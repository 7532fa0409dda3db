import numpy as np
import pytest

import orebox as ob
from orebox.mwd.readings.channels import recognise
from orebox.project.blast_holes import bench_steps, holds_readings

READINGS = "HoleID,Depth,PR_m_min\nA,0.1,1\nA,0.2,2\nB,0.1,3\n"


def iredes(hole, depths, plan="P1", prologue=""):
    samples = "".join(
        f"<Sample><TiStamp>2020-01-01T00:00:00</TiStamp><Val>{depth} 1.5 40 55 0 </Val></Sample>\n"
        for depth in depths
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>{prologue}
<DRMWD xmlns="http://www.iredes.org/xml/DrillRig" xmlns:IR="http://www.iredes.org/xml">
<IR:GenHead><IR:EquipmentInfo><IR:EqpSerNo>R7</IR:EqpSerNo></IR:EquipmentInfo></IR:GenHead>
<IR:PlanIdRef>{plan}</IR:PlanIdRef><MWDholeId>{hole}</MWDholeId>
<CompactMWDdata><MWDparams>
<Parameter Unit="m" Full="LengthTag">LT</Parameter>
<Parameter Unit="m/min" Full="PenetrRate">PR</Parameter>
<Parameter Unit="Bar" Full="FeedPressure">FP</Parameter>
<Parameter Unit="Bar" Full="RotPressure">RP</Parameter>
</MWDparams>{samples}</CompactMWDdata></DRMWD>"""


@pytest.fixture
def read(source):
    def read(*readings, collars=None, **settings):
        files = [
            source(f"f{n}.{'xml' if r[0] == '<' else 'csv'}", r) for n, r in enumerate(readings)
        ]
        feedback = ob.Feedback()
        step = ob.Readings(
            readings=files, blast_collar=collars and source("blast.csv", collars), **settings
        )
        return step.run(feedback), {finding.rule: finding for finding in feedback.findings}

    return read


@pytest.mark.parametrize(
    ("heading", "title", "factor"),
    [
        ("PR_m_min", "Penetration rate", 1),
        ("Rate of Penetration m/h", "Penetration rate", 1 / 60),
        ("ROP (ft/hr)", "Penetration rate", 0.3048 / 60),
        ("WOB [klbf]", "Force on bit", 4.448222),
        ("Weight on Bit kkgf", "Force on bit", 9.80665),
        ("Average Surface Torque kN.m", "Torque", 1),
        ("TORQUE", "Torque", None),
        ("Torque (amps)", "Torque", None),
        ("Torque_bar", "Rotation pressure", 100),
        ("Pulldown psi", "Feed pressure", 6.894757),
        ("RPM", "Rotation speed", 1),
    ],
)
def test_channels_and_their_units_are_recognised(heading, title, factor):
    channel, found = recognise(heading)
    assert (channel.title, found) == (title, factor and pytest.approx(factor))


@pytest.mark.parametrize("heading", ["Torque_limit", "RPM setpoint", "Easting", "Time", "RL"])
def test_other_columns_are_not_taken_for_channels(heading):
    assert recognise(heading) is None


def test_a_row_of_units_and_decimal_commas(read):
    holes, _ = read("Bench 640\nhole;depth;rop;torque\n;m;m/h;Nm\nA;0,1;30;4500\nA;0,2;-999;5000\n")
    np.testing.assert_allclose(holes.values, [[0.5, 4.5], [np.nan, 5]])
    assert holes.units == {"Penetration rate": "m/min", "Torque": "kN·m"}


def test_columns_can_be_named_and_a_channel_added(read):
    text = "Loch,Tiefe,v (m/h),Vib\nA,0.1,60,-3\nA,0.2,30,4\n"
    with pytest.raises(ob.InputError, match=r"f0\.csv: no depth was recognised.*depth=NAME"):
        read(text)
    columns = {"hole": "loch", "depth": "Tiefe", "penetration rate": "v (m/h)", "Shake": "Vib"}
    holes, _ = read(text, reading_columns=columns)
    assert holes.values.to_dict("list") == {"Penetration rate": [1, 0.5], "Shake": [-3, 4]}


def test_many_holes_under_an_unknown_heading_are_not_taken_for_one(read):
    with pytest.raises(ob.InputError, match="several holes"):
        read("Loch,Depth,ROP\nA,1,1\nA,2,1\nB,1,1\nB,2,1\n")


def test_rows_with_no_hole_or_depth_are_accounted_for(read):
    holes, findings = read(READINGS + ",0.3,1\nB,,1\nB,-999,1\nTotal,0.4,6\n")
    assert len(holes.depths) == 3
    assert findings["Rows left out"].rows.tolist() == [5, 6, 7, 8]


def test_text_among_the_numbers_is_named(read):
    holes, findings = read(READINGS + "B,0.2,jammed\n")
    assert holes.values["Penetration rate"].isna().tolist() == [False, False, False, True]
    assert "'jammed'" in str(findings["Not a number"])
    assert findings["Not a number"].rows.tolist() == [5]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Azimuth,Dip", "90,-60"),
        ("Bearing,Dip", "90,60"),
        ("Azimuth,Angle", "90,30"),
        ("Toe_X,Toe_Y,Toe_Z", "1050,2000,213.39746"),
    ],
)
def test_inclined_holes(read, heading, cells):
    holes, findings = read(READINGS, collars=f"Hole,X,Y,Z,{heading}\n a,1000,2000,300,{cells}\n")
    assert holes.holes.tolist() == ["a", "B"]
    np.testing.assert_allclose(100 * holes.directions[0], [50, 0, -86.603], atol=1e-3)
    assert findings["Blast holes with no collar"].holes.tolist() == ["B"]


def test_a_dip_of_minus_88_is_not_a_code_for_missing(read):
    holes, _ = read(READINGS, collars="Hole,X,Y,Z,Azimuth,Dip\nA,1000,-99,300,90,-88\n")
    assert holes.directions[0, 0] == pytest.approx(np.cos(np.radians(88)))


@pytest.mark.parametrize(("other", "placed"), [(-990, True), (5000, False)])
def test_an_east_of_minus_999_is_judged_as_in_drillhole_collars(read, other, placed):
    holes, _ = read(READINGS, collars=f"Hole,X,Y,Z\nA,-999,2000,300\nB,{other},2000,300\n")
    assert np.isfinite(holes.collars[:, 0]).tolist() == [placed, True]


def test_collars_of_another_bench_or_in_degrees_are_refused(read):
    with pytest.raises(ob.InputError, match=r"No hole in the readings \(A, B\) is in blast\.csv"):
        read(READINGS, collars="Hole,X,Y,Z\nC,1000,2000,300\n")
    with pytest.raises(ob.InputError, match="projected coordinates"):
        read(READINGS, collars="Hole,X,Y,Z\nA,117.10001,-22.5,300\nB,117.10008,-22.5,300\n")


def test_depths_in_feet_beside_collars_in_metres(read):
    collars = "Hole,East_m,North_m,RL_m\nA,1000,2000,300\n"
    holes, _ = read("Hole,Depth_ft,ROP\nA,10,1\nA,20,1\n", collars=collars)
    assert holes.depths.tolist() == pytest.approx([3.048, 6.096])
    assert holes.given_depths.tolist() == [10, 20]


def test_a_folder_of_iredes_files_in_which_a_hole_spans_two(tmp_path):
    files = [iredes(1, [0.06, 0.08]), iredes(1, [0.02, 0.04]), iredes(2, [0.02]), "<DRPPlan/>"]
    for number, text in enumerate(files):
        (tmp_path / f"{number}.xml").write_text(text)
    feedback = ob.Feedback()
    holes = ob.Readings(readings=tmp_path).run(feedback)
    assert (holes.holes.tolist(), holes.rig_names) == (["1", "2"], ("R7",))
    assert holes.depths[holes.readings_of("1")].tolist() == [0.02, 0.04, 0.06, 0.08]
    wanted = {"Penetration rate": 1.5, "Feed pressure": 4000, "Rotation pressure": 5500}
    assert holes.values.iloc[0].to_dict() == wanted
    assert "3.xml is XML, but not" in str(feedback.findings)


def test_hole_ids_that_repeat_between_plans_stay_apart(read):
    collars = "Plan,Hole,X,Y,Z\nP2,1,2000,0,0\nP1,1,1000,0,0\n"
    holes, _ = read(iredes(1, [0.02]), iredes(1, [0.02], "P2"), collars=collars)
    assert holes.holes.tolist() == ["P1/1", "P2/1"]
    assert holes.collars[:, 0].tolist() == [1000, 2000]


def test_iredes_samples_that_carry_their_depth_as_an_attribute(read):
    holes, _ = read(
        """<DRMWD><MWDholeId>7</MWDholeId><CompactMWDdata><MWDparams>
        <Parameter Unit="m/min" Full="PenetrRate">PR</Parameter><Parameter /></MWDparams>
        <Samples DepthTag="1.0">2.5 </Samples><Samples DepthTag="2.0">2.0 </Samples>
        </CompactMWDdata></DRMWD>"""
    )
    assert holes.depths.tolist() == [1, 2]
    assert holes.values["Penetration rate"].tolist() == [2.5, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (iredes(1, [0.02])[:-30], "not well-formed XML .*line"),
        (iredes("&nobody;", [0.02]), "undefined entity"),
        (iredes(1, [0.02]).replace("UTF-8", "runes"), "not well-formed"),
        (iredes("&b;", [1], "P", '<!DOCTYPE x [<!ENTITY a "a"><!ENTITY b "&a;&a;">]>'), "DOCTYPE"),
        (iredes("&a;", [1], "P", '<!DOCTYPE x [<!ENTITY a SYSTEM "other.txt">]>'), "DOCTYPE"),
        (iredes(1, []), "no row has a hole and a depth"),
    ],
    ids=["cut short", "unknown entity", "encoding", "nested entities", "outside entity", "empty"],
)
def test_bad_xml_is_refused_by_name(read, text, cause):
    with pytest.raises(ob.InputError, match=rf"f0\.xml.*{cause}"):
        read(text)


def quality(plan, holes, made="2020-01-01T00:00:00"):
    """The plan's x is the mine's east, and its y the mine's south."""

    def point(name, xyz):
        parts = "".join(f"<IR:Point{a}>{v}</IR:Point{a}>" for a, v in zip("XYZ", xyz, strict=True))
        return f"<{name}>{parts}</{name}>"

    columns = "".join(
        f"<IR:Col><IR:x>{x}</IR:x><IR:y>{y}</IR:y><IR:z>{z}</IR:z><IR:w>0</IR:w></IR:Col>"
        for x, y, z in [(0, 1, 0), (-1, 0, 0), (0, 0, 1), (7_000_000, 400_000, 100)]
    )
    drilled = "".join(
        f"<HoleQualityData><Hole><HoleId>{hole}</HoleId>{point('StartPoint', start)}"
        f"{point('EndPoint', end)}</Hole><Hstatus>{status}</Hstatus></HoleQualityData>"
        for hole, start, end, status in holes
    )
    return f"""<DRPQual xmlns:IR="http://www.iredes.org/xml"><IR:GenHead>
<IR:FileCreateDate>{made}</IR:FileCreateDate></IR:GenHead><IR:PlanIdRef>{plan}</IR:PlanIdRef>
<PositionQuality><Coordsystem><IR:TMatrix>{columns}</IR:TMatrix><IR:CsysType>L</IR:CsysType>
</Coordsystem><PlanIdRef/></PositionQuality><DrillQuality>{drilled}</DrillQuality></DRPQual>"""


def test_positions_come_from_the_latest_quality_report_of_the_holes_own_plan(read):
    later = [(1, (2, 1, 3), (5, 1, 7), "Success"), (2, (9, 9, 9), (9, 9, 20), "Undrilled")]
    earlier = [(1, (0, 0, 0), (0, 0, 1), "Fail"), (2, (1, 0, 0), (1, 3, -4), "Success")]
    reports = quality("P1", later, "2020-01-02T00:00:00"), quality("P1", earlier)
    holes, findings = read(iredes(1, [0.02]), iredes(2, [0.02]), iredes(1, [0.02], "P2"), *reports)
    assert holes.holes.tolist() == ["P1/1", "P1/2", "P2/1"]
    assert holes.collars[:2].tolist() == [[400_002, 6_999_999, 103], [400_001, 7_000_000, 100]]
    np.testing.assert_allclose(holes.directions[:2], [[0.6, 0, 0.8], [0, -0.6, -0.8]])
    assert findings["Blast holes with no collar"].holes.tolist() == ["P2/1"]
    with pytest.raises(ob.InputError, match=r"f1\.xml: a hole lacks"):
        read(iredes(1, [0.02]), reports[0].replace("EndPoint", "Other"))


def test_a_hole_never_takes_the_collar_of_another_plans(read):
    collars = "Plan,Hole,X,Y,Z\nP1,1,1000,0,0\nP1,2,1005,0,0\n"
    holes, findings = read(iredes(1, [0.02]), iredes(2, [0.02], "P2"), collars=collars)
    assert np.isnan(holes.collars[:, 0]).tolist() == [False, True]
    assert findings["Blast holes with no collar"].severity == "warning"
    with pytest.raises(ob.InputError, match=r"No hole in the readings \(P2/2\)"):
        read(iredes(2, [0.02], "P2"), collars=collars)


@pytest.mark.parametrize(
    ("dips", "settings", "rising"),
    [
        ([40, *[-70] * 20], {}, [0]),
        ([-40, *[70] * 20], {}, [0]),
        ([60, 70, -20], {"blast_dip_down": "negative"}, [0, 1]),
        ([0, 80, 170], {}, [2]),
    ],
)
def test_rising_holes_stay_rising(read, dips, settings, rising):
    readings = "Hole,Depth,ROP\n" + "".join(f"{n},1,1\n" for n in range(len(dips)))
    rows = "".join(f"{n},{1000 + n},2000,0,90,{dip}\n" for n, dip in enumerate(dips))
    collars = f"Hole,X,Y,Z,Azimuth,Dip\n{rows}"
    holes, _ = read(readings, collars=collars, **settings)
    assert np.flatnonzero(holes.directions[:, 2] > 0).tolist() == rising
    if settings:
        with pytest.raises(ob.InputError, match="unclear which holes rise"):
            read(readings, collars=collars)


@pytest.mark.parametrize("before", ["LengthTag", "PenetrRate", "RotPressure"])
def test_a_listed_parameter_with_no_values_shifts_no_column(read, before):
    def listing(name):
        text = iredes(1, [0.02, 0.04]).replace(" 0 </Val>", "</Val>")
        at = text.rindex("<Parameter", 0, text.index(before))
        return f'{text[:at]}<Parameter Full="{name}">X</Parameter>{text[at:]}'

    holes, _ = read(listing("TimeTag"))
    assert holes.depths.tolist() == [0.02, 0.04]
    assert holes.values.iloc[0].tolist() == [1.5, 4000, 5500]
    with pytest.raises(ob.InputError, match="lists 5 parameters, but its samples have 4"):
        read(listing("DampPressure"))
    with pytest.raises(ob.InputError, match="lists 6 parameters, but its samples have 5"):
        option = '<Parameter Full="DRMWDoption">O</Parameter></MWDparams>'
        read(listing("DampPressure").replace("</MWDparams>", option).replace("</Val>", " 0</Val>"))


def test_a_sample_that_lacks_a_value_shifts_no_column(read):
    text = iredes(1, [0.02, 0.04, 0.06, 0.08, 0.1]).replace(" 0 </Val>", "</Val>")
    holes, findings = read(text.replace("0.04 1.5 40", "0.04 40").replace("0.06 1.5", "0.06 "))
    np.testing.assert_array_equal(holes.values[1:3], [[np.nan] * 3, [np.nan, 4000, 5500]])
    assert findings["Short samples"].count == 1


def test_values_past_the_last_parameter_are_reported_unless_they_are_padding(read):
    text = iredes(1, [0.02, 0.04, 0.06])
    assert "Surplus values" not in read(text)[1]
    holes, findings = read(text.replace("55 0 ", "55 17.5", 2))
    assert holes.values.iloc[0].tolist() == [1.5, 4000, 5500]
    assert findings["Surplus values"].count == 2


def test_a_bench_folder_finds_its_blast_collars_and_logs(demo_folder):
    folder, feedback = demo_folder / "bench", ob.Feedback()
    assert np.isfinite(ob.Readings(readings=folder).run(feedback).collars).all()
    assert holds_readings([folder]) and not holds_readings([demo_folder])
    readings, tables = bench_steps([folder], feedback)
    assert [file.name for file in readings.readings] == ["readings.csv"]
    assert readings.blast_collar.name == "blast_collar.csv"
    assert [file.name for file in tables.files] == ["collar.csv", "lithology.csv"]
