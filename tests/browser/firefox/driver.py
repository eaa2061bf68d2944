"""Firefox through geckodriver, since Playwright only drives a build of its own."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks import lab
from benchmarks.peer import SCRATCH

# Gecko's interface for input methods, which sends the events that a real one would.
_INPUT_METHOD = """
const [step, text] = arguments;
const method = (window.inputMethod ??= Cc["@mozilla.org/text-input-processor;1"].createInstance(
  Ci.nsITextInputProcessor));
method.beginInputTransactionForTests(window);
const key = (name, code = name) => new KeyboardEvent("", { key: name, code });
if (step === "compose") {
  method.setPendingCompositionString(text);
  method.appendClauseToPendingComposition(text.length, method.ATTR_RAW_CLAUSE);
  method.setCaretInPendingComposition(text.length);
  method.flushPendingComposition(key("Process", "KeyA"));
} else if (step === "commit") method.commitCompositionWith(text, key("Enter"));
else method.cancelComposition(key("Escape"));
"""


@contextmanager
def firefox(downloads):
    """The one that scripts/install_firefox.sh has installed, or else the one on PATH."""
    home = SCRATCH / "firefox" / "bin"
    # conda-forge's `firefox` is a script, which geckodriver does not take.
    path = os.pathsep.join([str(home / "FirefoxApp"), str(home), os.environ["PATH"]])
    programs = [shutil.which(name, path=path) for name in ("firefox", "geckodriver")]
    assert all(programs), "run scripts/install_firefox.sh"
    options = webdriver.FirefoxOptions()
    options.binary_location = programs[0]
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("focusmanager.testmode", True)
    service = webdriver.FirefoxService(programs[1], service_args=["--allow-system-access"])
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1400, 1100)
        yield Window(driver, downloads)


class Window:
    """What a user does in the one explorer that is showing."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, Path(downloads)

    def evaluate(self, source, argument=None):
        """As Playwright's: the value of an expression, or the result of a function."""
        script = """const it = window.eval(`(${arguments[0]})`);
          return typeof it === "function" ? it(arguments[1]) : it"""
        return self.driver.execute_script(script, source, argument)

    def until(self, condition):
        wait = WebDriverWait(self.driver, lab.TIMEOUT_MS / 1000, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def all(self, selector):
        """Also inside an export's shadow root."""
        script = """const hosts = document.querySelectorAll("[data-document]");
          const roots = [...hosts].map((it) => it.shadowRoot);
          return [document, ...roots].flatMap((it) => [...(it?.querySelectorAll(arguments[0]) ?? [])])"""
        return self.driver.execute_script(script, selector)

    def one(self, selector):
        return self.until(lambda: self.all(selector))[0]

    def token(self, position):
        return self.one(f'.inif-scroller [data-pos="{position}"]')

    def click(self, name):
        self.until(lambda: [it for it in self.all(".inif-explorer button") if it.text == name])[0].click()

    def shows(self, selector, text):
        self.until(lambda: any(text in it.text for it in self.all(selector)))

    def drag(self, first, last):
        chain = ActionChains(self.driver, duration=20)
        chain.click_and_hold(self.token(first)).move_to_element(self.token(last)).release().perform()

    def type(self, *keys, holding=()):
        chain = ActionChains(self.driver)
        for key in holding:
            chain.key_down(key)
        chain.send_keys(*keys)
        for key in holding:
            chain.key_up(key)
        chain.perform()

    def tag(self, name):
        self.type("t", name, Keys.ENTER)

    def input_method(self, step, text=""):
        with self.driver.context(self.driver.CONTEXT_CHROME):
            self.driver.execute_script(_INPUT_METHOD, step, text)

    def settle(self):
        self.one('.inif-sync[data-state="synced"][data-idle="true"]')

    def downloaded(self, pattern):
        def finished():
            is_writing = any(self.downloads.glob("*.part"))
            return [it for it in self.downloads.glob(pattern) if it.stat().st_size and not is_writing]

        return self.until(finished)[0]


class FirefoxNotebook(lab.Notebook):
    """Running cells and reading Python only take `evaluate`."""

    def __init__(self, server, window, url):
        self.page, self.root = window, server.root
        (self.root / "firefox.ipynb").write_text(json.dumps(lab.EMPTY))
        window.driver.get(f"{url}/lab/workspaces/firefox/tree/firefox.ipynb?token={server.token}")
        window.until(lambda: window.evaluate(lab.READY))
        window.evaluate("jupyterapp.shell.collapseLeft()")
