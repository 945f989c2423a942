"""The workbench as a process, and what a person does with it in a browser."""

import subprocess
from contextlib import contextmanager

PATIENCE_MS = 180_000


@contextmanager
def serving(browser):
    command = ["dq", "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        context = browser.new_context()
        try:
            address = server.stdout.readline().strip()
            page, faults = context.new_page(), []
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", faults.append)
            root = address.partition("?")[0]
            page.on("request", lambda sent: sent.url.startswith(root) or faults.append(sent.url))
            page.goto(address)
            yield page, server
            assert faults == []
        finally:
            context.close()
            server.kill()


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name):
    with page.expect_navigation():
        page.locator("a, button").get_by_text(name).first.click()


def shown(page, text):
    page.locator("main").get_by_text(text).filter(visible=True).first.wait_for()


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
