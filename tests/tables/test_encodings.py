import pytest
from dqmill import read
from dqmill.tables import EncodingError, read_table

PEOPLE = {
    "cp1250": ["Jiří Dvořák", "Růžena Šťastná", "Přemysl Čermák"],
    "cp1251": ["Иван Петров", "Мария Сидорова", "Ольга Кузнецова"],
    "cp1252": ["José Muñoz", "François Lefèvre", "Søren Müller"],
    "cp1253": ["Γιώργος Νικολάου", "Μαρία Παππά", "Ελένη Δημητρίου"],
    "cp1254": [
        "Ayşe Yılmaz",
        "İbrahim Doğan",
        "Çağla Şahin",
        "Işıl Güneş",
        "Barış Aydın",
        "Tuğçe Yıldız",
    ],
    "cp1255": ["דוד כהן", "שרה לוי", "משה מזרחי"],
    "cp1256": ["محمد العلي", "فاطمة الحسن", "خالد السيد"],
    "cp1257": ["Jānis Bērziņš", "Līga Kalniņa", "Mārtiņš Ozoliņš"],
    "cp932": ["佐藤 さくら", "鈴木 太郎", "高橋 ひろし"],
    "gbk": ["王伟 北京市", "张丽 上海市", "刘强 广州市"],
    "cp949": ["김민준", "이서연", "박지훈"],
    "big5": ["陳志明 台北市", "林淑芬 高雄市", "黃建宏 新竹縣"],
}


@pytest.mark.parametrize("encoding", PEOPLE)
def test_a_code_page_is_recognised_and_announced_with_its_words(saved, capsys, encoding):
    names = PEOPLE[encoding]
    text = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names))
    path = saved(text.encode(encoding))
    assert read(path)["name"].tolist() == names
    assert f'"{names[0].split()[0]}"' in capsys.readouterr().err
    assert read(path, encoding=encoding)["name"].tolist() == names
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("cell", ["°C", "£", "Ċ上č", "é\x01\x02\x03é", "😀", "+AGE-é", "\x1b$Bé"])
def test_unicode_is_never_taken_for_a_code_page(saved, encoding, cell):
    text = "id,name\n" + "1,plain\n" * 30 + f"2,{cell}\n3,plain\n4,{cell}"
    assert read_table(saved(text.encode(encoding))).last_row == ("4", cell)


@pytest.mark.parametrize("cell", ["£5", "5 €", "Michèle", "Peña", "O’Brien", "°C"])
def test_one_odd_character_is_western(saved, cell):
    assert read_table(saved(f"a,b\n1,{cell}\n".encode("cp1252"))).last_row == ("1", cell)


@pytest.mark.parametrize("order", ["le", "be"])
def test_long_utf16_whose_letters_hold_the_bytes_of_line_ends(saved, order):
    text = "\ufeffid,name\n" + "1,ગુજરાત\n2,plain\n3,Øß😀\n" * 40_000
    assert read_table(saved(text.encode(f"utf-16-{order}"))).last_row == ("3", "Øß😀")


def test_a_file_that_declares_utf8_is_held_to_it(saved):
    with pytest.raises(EncodingError) as raised:
        read_table(saved(b"\xef\xbb\xbfid,name\n1,Caf\xe9 Royal\n"))
    assert raised.value.line == 2
