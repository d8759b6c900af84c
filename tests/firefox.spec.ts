import { join } from "node:path";
import { expect, test } from "@playwright/test";
import puppeteer, { type Page } from "puppeteer-core";

const textOf = (page: Page, selector: string) =>
  page
    .locator(selector)
    .map((element) => element.textContent)
    .wait();

// Playwright drives only its own patched Firefox. Puppeteer speaks WebDriver BiDi to the one that
// people have.
test("Firefox reads a job, shows the evidence, and opens the link that it makes", async ({
  baseURL,
}) => {
  test.skip(!process.env.FIREFOX, "there is no Firefox");
  const firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX,
    timeout: 90_000,
  });
  try {
    const errors: unknown[] = [];
    const open = async (url: string) => {
      const page = await (await firefox.createBrowserContext()).newPage();
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => errors.push(error));
      await page.goto(url);
      return page;
    };
    const sender = await open(baseURL!);
    const picker = await sender.waitForSelector("input#files");
    await picker!.uploadFile(
      ...["failure", "straggler"].map((name) =>
        join(import.meta.dirname, `../examples/${name}.tar.gz`),
      ),
    );
    await sender.waitForSelector("main[data-state=ready]");
    const verdict = await textOf(sender, ".sentence");
    expect(verdict).toMatch(/failed at step 137: rank 2/);

    await sender.locator("button::-p-text(Line )").click();
    await sender.waitForSelector("dialog [aria-current]::-p-text(not in the valid range)");
    await sender.keyboard.press("Escape");
    await sender.locator("#tab-timeline").click();
    await sender.waitForSelector("canvas[width]");
    await sender.locator("#tab-overview").click();

    await sender.locator("button::-p-text(Share)").click();
    const recipient = await open(
      await sender
        .locator("input#share-link")
        .map((input) => input.value)
        .wait(),
    );
    expect(await textOf(recipient, ".sentence")).toBe(verdict);
    expect(await textOf(recipient, ".findings code")).toContain("not in the valid range");
    expect(errors).toEqual([]);
  } finally {
    await firefox.close();
  }
});
