// Opens a page in headless Chromium, and uses it with real mouse and key events.
//
// usage: node browse.mjs PAGE STEPS
//
// STEPS is the body of an async function, with the methods of Visitor in scope. It fails if the
// page throws, logs an error, opens a dialog or asks for any other address.
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";

const KEY_CODES = { Enter: 13, Escape: 27 };

// Chromium's DevTools protocol, over a pair of pipes: JSON messages that each end with a NUL.
class Browser {
  constructor(onEvent) {
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "cgtrace-browser-"));
    this.process = spawn(process.env.CG_BROWSER || "chromium", [
      "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
      "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
      "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
      `--user-data-dir=${this.folder}`, ...process.getuid() === 0 ? ["--no-sandbox"] : [],
    ], { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
    this.ended = new Promise((resolve) => this.process.on("exit", resolve));
    // Its child processes outlive it and still write files. The last one closes standard error.
    this.process.stderr.resume();
    this.gone = new Promise((resolve) => this.process.on("close", resolve));
    this.answers = [null];
    let rest = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (rest + text).split("\0");
      rest = messages.pop();
      for (const message of messages.map((json) => JSON.parse(json))) {
        (message.id ? this.answers[message.id] : onEvent)(message);
      }
    });
  }

  send(method, params = {}, sessionId = undefined) {
    return new Promise((resolve, reject) => {
      const id = this.answers.length;
      this.answers.push(({ error, result }) =>
        error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result));
      this.ended.then(() => reject(new Error("the browser has ended")));
      this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
  }

  async close() {
    await Promise.allSettled([this.send("Browser.close"), this.gone]);
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

class Visitor {
  constructor(page) {
    this.address = pathToFileURL(page).href;
    this.faults = [];
    this.browser = new Browser((event) => this.onEvent(event));
  }

  onEvent({ method, params }) {
    const isStray = method === "Network.requestWillBeSent" &&
      params.request.url !== this.address && params.request.url !== "data:,";
    if (method === "Page.loadEventFired") {
      this.onLoad();
    } else if (isStray || /exceptionThrown|entryAdded|DialogOpening/.test(method)) {
      this.faults.push(`${method}: ${JSON.stringify(params)}`);
    }
    if (method === "Page.javascriptDialogOpening") {
      this.send("Page.handleJavaScriptDialog", { accept: false });
    }
  }

  send(method, params) {
    return this.browser.send(method, params, this.session);
  }

  async open() {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    this.session = sessionId;
    this.onLoad = () => {};
    for (const domain of ["Page", "Runtime", "Log", "Network"]) {
      await this.send(`${domain}.enable`);
    }
    await this.resize(1280, 900);
    await this.load("Page.navigate", { url: this.address });
  }

  async load(method, params) {
    const loaded = new Promise((resolve) => {
      this.onLoad = resolve;
    });
    await this.send(method, params);
    await loaded;
  }

  reload() {
    return this.load("Page.reload");
  }

  async resize(width, height) {
    await this.send("Emulation.setDeviceMetricsOverride",
                    { width, height, deviceScaleFactor: 1, mobile: false });
  }

  // The value of an expression in the page, once the page has been drawn.
  async evaluate(expression) {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression: `new Promise(requestAnimationFrame).then(() => ${expression})`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) {
      throw new Error(`${expression}: ${exceptionDetails.exception.description}`);
    }
    return result.value;
  }

  back() {
    return this.evaluate("new Promise((done) => { onpopstate = () => done(); history.back(); })");
  }

  async mouse({ x, y }, ...types) {
    for (const type of ["mouseMoved", ...types]) {
      const button = type === "mouseMoved" ? "none" : "left";
      await this.send("Input.dispatchMouseEvent", { type, x, y, button, clickCount: 1 });
    }
  }

  // Clicks the first button whose text is this.
  async click(text) {
    await this.mouse(await this.evaluate(`{
      const target = [...document.querySelectorAll("button:not([hidden])")]
        .find((button) => button.textContent.startsWith(${JSON.stringify(text)}));
      target.scrollIntoView({ block: "nearest" });
      const { x, y, width, height } = target.getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2 };
    }`), "mousePressed", "mouseReleased");
  }

  placeOf(name) {
    return this.evaluate(`(scrollTo(0, 0), app.graph.reveal(app.graph.rows.flat()
      .find((box) => box.branch.name === ${JSON.stringify(name)})))`);
  }

  // These two take the box of this name that is nearest to the root.
  async hover(name) {
    await this.mouse(await this.placeOf(name));
  }

  async zoom(name) {
    await this.mouse(await this.placeOf(name), "mousePressed", "mouseReleased");
  }

  async press(...keys) {
    for (const key of keys) {
      const text = key.length === 1 ? key : undefined;
      for (const type of ["keyDown", "keyUp"]) {
        await this.send("Input.dispatchKeyEvent",
                        { type, key, text, windowsVirtualKeyCode: KEY_CODES[key] });
      }
    }
  }

  // Prints the text of an element, with single spaces between its cells.
  async print(selector) {
    const text =
      await this.evaluate(`document.querySelector(${JSON.stringify(selector)}).innerText`);
    console.log(text.replace(/[ \t]+/g, " ").trim());
  }

  // Prints a line for each row of boxes, from the root, with their widths in percent.
  async printGraph() {
    console.log(await this.evaluate(`app.graph.rows.map((row) => row.map(({ branch, width }) =>
      branch.name + " " + Math.round(100 * width / app.graph.width)).join(", ")).join("\\n")`));
  }

  // The red, green, blue and alpha that were painted at the top of a box.
  async paintOf(name) {
    const { x, y } = await this.placeOf(name);
    return this.evaluate(`{
      const { left, top } = app.graph.canvas.getBoundingClientRect();
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      context.drawImage(app.graph.canvas, Math.round(left - ${x}), Math.round(top - ${y} + 8));
      return context.getImageData(0, 0, 1, 1).data.join();
    }`);
  }

  async screenshot(file) {
    await this.evaluate("0");
    fs.writeFileSync(file, (await this.send("Page.captureScreenshot")).data, "base64");
  }
}

async function main([page, steps]) {
  const visitor = new Visitor(page);
  const names = Object.getOwnPropertyNames(Visitor.prototype).slice(1);
  const AsyncFunction = main.constructor;
  try {
    await visitor.open();
    await new AsyncFunction(...names, steps)(...names.map((name) => visitor[name].bind(visitor)));
  } catch (error) {
    visitor.faults.push(error.message);
  }
  await visitor.browser.close();
  visitor.faults.forEach((fault) => console.error(fault));
  process.exitCode = visitor.faults.length ? 1 : 0;
}

await main(process.argv.slice(2));
