import pytest


@pytest.fixture(autouse=True)
def no_pictures(request, monkeypatch):
    """A picture takes longer than a tiny run. The tests that look at one ask for `pictures`."""
    if "pictures" not in request.fixturenames:
        monkeypatch.setattr("tindahan_env.train.run.loop.curve_picture", lambda *_: b"")


@pytest.fixture
def pictures():
    pass
