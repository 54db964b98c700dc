import pytest

from uatrlib.datasets import load_recordings, scan_recordings
from uatrlib.datasets.layout import listing
from uatrlib.datasets.segments import segment_table
from uatrlib.datasets.splits import choose_split, make_split
from uatrlib.errors import InputError
from uatrlib.experiments.pruning_paper import record_paper
from uatrlib.experiments.pruning_tables import table_1
from uatrlib.experiments.recorded import read_recorded


def rows(data, columns=("file", "label", "ship")):
    return load_recordings(data).table[list(columns)].values.tolist()


@pytest.fixture
def shipsear(tmp_path, write_sound):
    for row in listing("shipsear.csv"):
        write_sound(tmp_path / f"zip/shipsEar/{row['id']}__{row['prefix']}_x.wav", 1)
    return tmp_path


def test_shipsear_is_known_by_its_file_names(shipsear):
    nine, five = load_recordings(shipsear), load_recordings(shipsear, 5)
    assert (nine.layout, len(nine.table), len(nine.classes), len(nine.notes)) == (
        "ShipsEar",
        85,
        9,
        5,
    )
    assert (len(five.table), five.classes) == (90, list("ABCDE"))
    assert ["6__10_07_13_x.wav", "passenger ship", "Mar de Cangas"] in rows(shipsear)


def test_the_authors_split_is_the_default_for_shipsear(shipsear):
    recordings = load_recordings(shipsear)
    segments = segment_table(recordings, 30, 15)
    test = segments.file[make_split(segments, choose_split(recordings)).test]
    published = [9, 13, 20, 24, 27, 35, 42, 48, 50, 55, 57, 62, 65, 71, 72, 75, 78, 83, 87, 92, 95]
    assert sorted(int(name.split("_")[0]) for name in test) == published


def test_class_folders_below_an_extra_level(tmp_path, write_sound):
    for name in ("x/tug/día 1.WAV", "x/ferry/june/b.flac", "__MACOSX/x/tug/a.wav"):
        write_sound(tmp_path / name)
    assert rows(tmp_path) == [["ferry/june/b.flac", "ferry", ""], ["tug/día 1.WAV", "tug", ""]]
    assert choose_split(load_recordings(tmp_path)) == "recording"


@pytest.mark.parametrize(
    "text",
    [
        "file,label,ship\na.wav,tug,Anna\nb.wav,tug,Anna\n",
        "file,label,ship\na.wav,tug,Anna\nb.wav,tug.,Ａnna\n",
        "\ufeffFile;Label;Ship\r\na.wav;tug;Anna\r\n;;\r\nb.wav;Tug;ANNA\r\n\r\n",
        "Harbour, 2024\n\nship\tnotes\tLABEL\tfile\n Anna \tloud\t tug\ta.wav\nAnna\t\ttug\tb.wav",
    ],
)
def test_manifests_as_spreadsheets_save_them(tmp_path, write_sound, text):
    write_sound(tmp_path / "a.wav"), write_sound(tmp_path / "b.wav")
    (tmp_path / "manifest.csv").write_bytes(text.encode())
    assert rows(tmp_path) == [["a.wav", "tug", "Anna"], ["b.wav", "tug", "Anna"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name,class\na.wav,tug", "column names 'file' and 'label'"),
        (b"file,label\na.wav,", "row 2: lacks a file or a label"),
        (b"file,label\nb.wav,tug", "b.wav: no such file"),
        (b"file,label\na.wav,tug\na.wav,ferry", "listed twice"),
        ("file,label\na.wav,bateá".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_bad_manifest_names_the_cause(tmp_path, write_sound, content, message):
    write_sound(tmp_path / "a.wav")
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_recordings(tmp_path / "list.csv")


def test_deepship_joins_on_date_and_never_on_id_alone(tmp_path, write_sound):
    files = ["20160509-7/123109", "20160511-9/9", "20160515a-3/3", "20160515-1/020119"]
    for name in [*files, "20160601-2/2", "20160602-5/5"]:
        write_sound(tmp_path / f"Tank/{name}.wav")
    (tmp_path / "Tank/tanker-metafile").write_bytes(
        b"1,89,KIRKEHOLMEN ,20160509,123109,278,1488-466,\r\n\r\n"
        b"2,80,CHERRY,20160511,030034,150,950-1560\r\n"
        b"1,89,EBONY,20160515,20119,383,1174-1364,\r\n"  # ids restart; a spreadsheet ate the zero
        b"3,89,IVORY,20160515,100000,300,1174-1364,\r\n"
        b"8,89,ONE,20160602,100000,300,1-2,\r\n9,89,OTHER,20160602,110000,300,1-2,\r\n"
    )
    found = scan_recordings(tmp_path)
    assert list(found.table.ship) == ["KIRKEHOLMEN", "CHERRY", "EBONY", "IVORY", "", ""]
    assert (found.layout, found.classes) == ("DeepShip", ["tanker"])
    assert "20160601-2/2.wav" in found.notes[0] and "20160602-5/5.wav" in found.notes[0]


def test_one_command_fills_the_deepship_column(tmp_path, write_sound, monkeypatch):
    """On a tree in the full set's layout, with the dates and ids of the public listing."""
    public = [row for row in listing("deepship_sample.csv") if row["path"].endswith(".wav")]
    for folder in ("Cargo", "Passengership", "Tanker", "Tug"):
        lines = []
        for row in [row for row in public if row["path"].startswith(folder)][:5]:
            number = row["path"].split("/")[1].removesuffix(".wav")
            time = f"1200{len(lines):02}"
            write_sound(tmp_path / f"DeepShip/{folder}/{row['date']}-{number}/{time}.wav", 2)
            lines.append(f"{number},70,{folder} {number},{row['date']},{time},2,1-2,")
        (tmp_path / f"DeepShip/{folder}/{folder.lower()}-metafile").write_text("\n".join(lines))
    assert choose_split(load_recordings(tmp_path)) == "ship"
    record_paper(tmp_path / "DeepShip", "quick", 1, 1, tmp_path / "results")
    monkeypatch.setenv("UATR_RESULTS", str(tmp_path / "results"))
    runs, origin = read_recorded("deepship_table1")
    assert len(runs) == 3 * 4 * 2 and str(tmp_path) not in str(origin)
    assert table_1(runs[:0], "deepship")["our recorded run"].str.contains("→").all()
