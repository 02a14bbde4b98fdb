// Opens the report in Chromium, and uses it as a reader would. `SHIFTFOLD` names another build of the command.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const HOSTILE = "</script><img src=x onerror=alert(1)>'&amp;";
const sign = (x) => `(i32.shr_u (i32.shr_s ${x} (local.get 1)) (i32.const 31))`;
const pair = (x) => `(i32.shl (i32.shr_u (i32.shl ${x} (local.get 1)) (local.get 1)) (local.get 1))`;
const chain = Array.from({ length: 40 }, (_, n) => `(i32.store offset=${8 * n} (local.get 0) (local.get 1))`).join("");
const MODULE = `(module (memory 1)
  (func $plain (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))
  (func $long (param i32 i32) (result i32) ${chain} ${pair("(local.get 0)")})
  (func $"${HOSTILE}" (param i32 i32) (result i32) ${sign("(local.get 0)")})
  (func $calls (param i32 i32) (result i32) (call 2 (local.get 1) (local.get 0)))
  (func $traps unreachable))`;

const folder = mkdtempSync(join(tmpdir(), "shiftfold-page-"));
const address = pathToFileURL(join(folder, "report.html")).href;
const mishaps = [];
let browser;
let page;

before(async () => {
  writeFileSync(join(folder, "m.wat"), MODULE);
  const args = ["compare", "-q", "--html", join(folder, "report.html"), join(folder, "m.wat")];
  execFileSync(process.env.SHIFTFOLD ?? "target/debug/shiftfold", args);
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  page = await browser.newPage();
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("console", (message) => mishaps.push(message.text()));
  page.on("dialog", (dialog) => mishaps.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() === address || mishaps.push(request.url()));
});

beforeEach(() => page.goto(address));

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

const names = () => page.locator("#functions > tbody > tr:visible > th button").allTextContents();
const click = (name) => page.getByRole("button", { name, exact: true }).click();

test("it has totals, a chart and the rules", async () => {
  assert.match(await page.textContent("#totals"), /4 ok.*1 not run/);
  const counts = await page.locator("svg text:not(.axis)").allTextContents();
  assert.equal(
    counts.reduce((sum, count) => sum + Number(count), 0),
    5,
  );
  assert.ok((await page.locator("#rules tr").count()) > 1);
});

test("the table starts with the largest gain, and sorts either way", async () => {
  assert.equal((await names())[0], "%long");
  await click("Stock");
  assert.deepEqual([(await names())[0], (await names())[4]], ["%traps", "%long"]);
  await click("Stock");
  assert.equal((await names())[0], "%long");
  await click("Function");
  assert.deepEqual((await names()).slice(1), ["%calls", "%long", "%plain", "%traps"]);
});

test("it filters by name, by verdict and by rule", async () => {
  await page.fill("#search", "PLA");
  assert.deepEqual(await names(), ["%plain"]);
  await page.fill("#search", "");
  await page.selectOption("#kind", "other");
  assert.deepEqual([await names(), await page.textContent("#shown")], [["%traps"], "1 of 5"]);
  await page.selectOption("#kind", "");
  const last = page.locator("#rules tr").last();
  await last.locator("button").click();
  assert.equal((await names()).length, Number(await last.locator("td").first().textContent()));
});

test("a function opens side by side, and its unchanged lines unfold", async () => {
  await click("%long");
  await page.locator(".changed").first().waitFor();
  assert.match(await page.textContent(".code"), /agree with the interpreter.*Machine code.*CLIF/s);
  const lines = await page.locator(".sides tr").count();
  await page.locator(".fold button").first().click();
  assert.ok((await page.locator(".sides tr").count()) > lines + 10);
  await click("%long");
  assert.equal(await page.locator(".code").count(), 0);
});

test("names stay text, and the page asks for nothing", async () => {
  assert.ok((await names()).includes(`%${HOSTILE}`));
  await click("%calls");
  await page.locator(".sides").first().waitFor();
  assert.ok((await page.textContent(".code")).includes(HOSTILE));
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(mishaps, []);
});
