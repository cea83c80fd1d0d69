import shutil

import pytest

import affinedrift_pin as ad


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if executable is None:
        pytest.skip("there is no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        # Without a graphics card, only the 3D view should go through the slow emulation of one.
        flags += ["--disable-gpu-compositing", "--disable-gpu-rasterization"]
        flags += ["--webgl-antialiasing-mode=none"]
        yield driver.chromium.launch(executable_path=executable, args=flags)


@pytest.fixture(scope="package")
def swing(demo, tmp_path_factory):
    return ad.analyze(*demo, tmp_path_factory.mktemp("swing"), branches=3)


@pytest.fixture(scope="package")
def real(driver, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    with pytest.warns(ad.AffineDriftWarning, match="RShoulderTop"):
        return ad.analyze("golfer", driver, folder, body_mass=80, branches=2, skip=["sensitivity"])


@pytest.fixture(scope="package")
def walk(gait, tmp_path_factory):
    return ad.analyze(
        gait / "subject01_simbody.osim",
        gait / "subject01_walk1_ik.mot",
        tmp_path_factory.mktemp("walk"),
        loads=gait / "subject01_walk1_grf.xml",
        lowpass=6,
        branches=0,
        skip=["sensitivity", "origins"],
    )


@pytest.fixture
def show(browser):
    """Opens a page with the network blocked, and fails the test on any error or request."""
    contexts, troubles = [], []

    def open_page(path, width=1366, height=900):
        is_phone = width < 500
        size = {"width": width, "height": height}
        contexts.append(
            browser.new_context(viewport=size, offline=True, has_touch=is_phone, is_mobile=is_phone)
        )
        page = contexts[-1].new_page()
        page.on(
            "console", lambda message: message.type == "error" and troubles.append(message.text)
        )
        page.on("pageerror", lambda error: troubles.append(str(error)))
        page.on(
            "request",
            lambda request: request.url.startswith(("http", "ws")) and troubles.append(request.url),
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert troubles == []
