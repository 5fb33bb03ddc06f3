import pytest

from sigtorch.data.load import load_dataset
from sigtorch.errors import SigtorchError

CLEAN = "path,writer,kind,framed\na/1.png,007,genuine,yes\na/2.png,007,skilled,no\n"
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "header case": CLEAN.replace("path,writer", " Path , WRITER"),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "title row": "Signatures, 2027;;\n" + CLEAN,
    "backslashes": CLEAN.replace("/", "\\"),
    "TRUE": CLEAN.replace("yes", "TRUE").replace("no", "FALSE"),
    "1 and blank": CLEAN.replace("yes", "1").replace("no", ""),
}


def read(tmp_path, content):
    (tmp_path / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(s.source.path, s.writer, s.kind, s.framed) for s in load_dataset(tmp_path / "list.csv").samples]


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_spreadsheet_forms_read_alike(tmp_path, content):
    expected = [(tmp_path / "a/1.png", "007", "genuine", True), (tmp_path / "a/2.png", "007", "skilled", False)]
    assert read(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,person\na.png,1", "no header row"),
        ("path,writer\n", "lists no scans"),
        ("path,writer\na.png,", "line 2: writer is empty"),
        ("path,writer\na.png,#N/A", "line 2: .* missing value"),
        ("path,writer\na,b.png,1", "line 2: more cells"),
        ("path,writer,kind\na.png,1,maybe", "line 2: kind must be"),
        ("path,writer,split\na.png,1,dev", "line 2: split must be"),
        ("path,writer,label\na.png,1,forged", "rename the column 'label'"),
        ("path,writer\n1/forged/a.png,1", "looks like a forgery"),
        (CLEAN.encode("utf-16"), "not a UTF-8"),
    ],
)
def test_faults_are_named(tmp_path, content, cause):
    with pytest.raises(SigtorchError, match=cause):
        read(tmp_path, content)
