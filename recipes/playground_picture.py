"""Takes the README's picture of the playground, with the built-in models and a taught bot.

    python recipes/playground_picture.py docs/playground.png

It needs Playwright and Chromium.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import glotta

TAUGHT = [
    ("When is the shop open?", "From nine to five."),
    ("How can I reset my password?", "Use the link on the login page."),
    ("Do you deliver abroad?", "Only within Europe."),
]


def use(page: Page) -> None:
    page.fill("#source", "The train leaves at eight. Your ticket costs €50.")
    for question in "I forgot my password", "What is the capital of Peru?":
        page.fill("#message", question)
        page.keyboard.press("Enter")
    page.fill("#typed", "See you tomorow")
    page.locator("#turns li").nth(3).wait_for()
    page.locator("[aria-busy]").first.wait_for(state="detached")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        bot = Path(folder) / "faq.glotta"
        glotta.train_chatbot(TAUGHT, output=bot, quiet=True)
        command = [sys.executable, "-m", "glotta", "serve", "--port", "0", "-m", bot]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1000, "height": 600})
                page.goto(server.stderr.readline().split()[-1])
                use(page)
                page.screenshot(path=sys.argv[1], full_page=True)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
