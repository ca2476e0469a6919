import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import which from "which";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/**
 * Gives the enclosing `describe` a Chromium, from CHROMIUM or PATH. Without one its tests are skipped, except under CI.
 * A test fails if a page throws, breaks its content security policy or asks another host for anything.
 */
export function useBrowser() {
  let browser;
  let faults = [];

  before(async function () {
    const executablePath =
      process.env.CHROMIUM ?? NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
    if (!executablePath) {
      const message = "Chromium is not on PATH, and CHROMIUM is not set";
      assert.ok(!process.env.CI, message);
      console.warn(`${message}: skipping the tests that need a browser.`);
      this.skip();
    }
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    const found = faults;
    faults = [];
    assert.deepEqual(found, []);
  });
  after(() => browser?.close());

  return async function open(url, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, ...options });
    const isOutside = ({ protocol, host }) => protocol !== "data:" && host !== new URL(url).host;
    await page.route(isOutside, (route) => {
      faults.push(`asked for ${route.request().url()}`);
      return route.abort();
    });
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security Policy/i.test(line.text()) && faults.push(line.text()));
    await page.goto(url);
    return page;
  };
}

export const region = (page, name) => page.getByRole("region", { name, exact: true });

/** The text of each cell of each row under the heading. */
export function rowsOf(page, name) {
  return region(page, name)
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map(({ cells }) => [...cells].map(({ innerText }) => innerText)));
}

export async function figure(page, label) {
  return page.locator(".summary div", { hasText: label }).locator("dd").allInnerTexts();
}
