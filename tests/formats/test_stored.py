"""The one reader of the documents that the package stores."""

import msgspec
import pytest

from tindahan_env.formats.stored import Format


class Basket(msgspec.Struct):
    fruits: list[str]


BASKET = Format("basket", Basket, [lambda first: {"fruits": [first["fruit"]]}], "Fill it again.")


def test_each_version_opens_as_the_newest(tmp_path):
    BASKET.write(tmp_path / "basket.json", Basket(["durian"]))
    assert BASKET.read(tmp_path / "basket.json") == BASKET.parse('{"version": 1, "fruit": "durian"}', "old.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2, "fruits": ["durian"', "is a damaged basket.*Fill it again"),
        ('{"version": 2, "fruits": [7]}', r"is a damaged basket.*fruits\[0\]"),
        ('{"version": 1}', "is a damaged basket: it lacks 'fruit'"),
        ("[]", "is a damaged basket: it is not a JSON object"),
        ('{"version": 3}', "has version 3.*Upgrade"),
    ],
)
def test_any_other_is_refused_with_its_name_and_the_cause(text, cause):
    with pytest.raises(ValueError, match=f"basket.json.*{cause}"):
        BASKET.parse(text, "basket.json")
