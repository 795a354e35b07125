// Draws branches as boxes, and tells which one the pointer or the keyboard is on. The canvas is
// only as tall as what is in view, for stacks can be deeper than any canvas may be.

const ROW_HEIGHT = 18;
const FEWEST_ROWS = 8;
const NARROWEST_BOX = 0.6;
const NARROWEST_LABEL = 26;
const LABEL_MARGIN = 4;
const STRIPE_HEIGHT = 2;

/** @typedef {{branch: Branch, x: number, width: number}} Box */

/** @typedef {{colour: string, share: number}} Stripe */

/**
 * @typedef {object} Scene
 * @property {Branch} zoom It fills the width, and so do its ancestors.
 * @property {boolean} hangs The root is at the top.
 * @property {(branch: Branch) => string} colourOf
 * @property {(branch: Branch) => Stripe[]} stripesOf They run along the foot of its box.
 */

class FlameGraph {
  /**
   * @param {(branch: Branch) => void} onPick
   * @param {(branch: Branch) => HTMLElement[]} describe
   */
  constructor(onPick, describe) {
    this.onPick = onPick;
    this.describe = describe;
    this.viewport = byId("viewport");
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
    this.tooltip = byId("tooltip");
    /** @type {Scene | null} */
    this.scene = null;
    /** @type {Box[][]} By depth, and from left to right. */
    this.rows = [];
    /** @type {Box[][]} The same for what is too narrow to draw, and would read as self time. */
    this.crowds = [];
    /** @type {Box | undefined} */
    this.current = undefined;
    this.width = 0;
    this.height = 0;
    this.listen();
  }

  listen() {
    this.canvas.addEventListener("mousemove", (event) =>
      this.point(this.boxAt(event), event.clientX, event.clientY));
    this.canvas.addEventListener("mouseleave", () => this.point(undefined));
    this.canvas.addEventListener("click", (event) => {
      const box = this.boxAt(event);
      if (box) {
        this.onPick(box.branch);
      }
    });
    this.viewport.addEventListener("keydown", (event) => this.onKey(event));
    this.viewport.addEventListener("blur", () => this.point(undefined));
    this.viewport.addEventListener("scroll", () => this.draw());
    window.addEventListener("resize", () => this.scene && this.show(this.scene, true));
  }

  /** @param {Scene} scene */
  show(scene, wasResized = false) {
    const moves = wasResized || !this.scene || this.scene.zoom !== scene.zoom;
    const outgrows = !this.scene || this.scene.zoom.direction !== scene.zoom.direction;
    this.scene = scene;
    this.layOut(scene.zoom);
    // A zoom never makes the graph shorter: the page would jump under the pointer.
    const needed = Math.max(this.crowds.length, FEWEST_ROWS) * ROW_HEIGHT;
    this.height = Math.max(needed, outgrows ? 0 : this.viewport.clientHeight);
    byId("extent").style.height = `${this.height}px`;
    if (this.width !== this.viewport.clientWidth) { // A scroll bar came or went.
      this.layOut(scene.zoom);
    }
    if (moves) {
      const base = this.topOf(Math.max(0, scene.zoom.depth - 3));
      this.viewport.scrollTop = scene.hangs ? base : base + ROW_HEIGHT - this.viewport.clientHeight;
    }
    this.point(undefined);
    this.draw();
  }

  /** @param {Branch} zoom */
  layOut(zoom) {
    this.width = this.viewport.clientWidth;
    const scale = this.width / zoom.weight;
    this.rows = zoom.lineage().map((branch) => [{ branch, x: 0, width: this.width }]);
    this.crowds = [];
    for (let depth = zoom.depth; depth < this.rows.length; depth++) {
      const row = [];
      this.crowds[depth + 1] = [];
      for (const box of this.rows[depth]) {
        let { x } = box;
        let crowd = 0;
        for (const branch of box.branch.children) {
          const width = branch.weight * scale;
          if (width < NARROWEST_BOX) {
            crowd += width;
          } else {
            row.push({ branch, x, width });
            x += width;
          }
        }
        this.crowds[depth + 1].push({ branch: box.branch, x, width: crowd });
      }
      if (row.length) {
        this.rows.push(row);
      }
    }
  }

  /** @param {number} depth */
  topOf(depth) {
    const hangs = this.scene && this.scene.hangs;
    return hangs ? depth * ROW_HEIGHT : this.height - (depth + 1) * ROW_HEIGHT;
  }

  draw() {
    const { canvas, scene, viewport } = this;
    const context = canvas.getContext("2d");
    if (!scene || !context) {
      return;
    }
    const visible = Math.min(this.height, viewport.clientHeight);
    canvas.style.height = `${visible}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(visible * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    context.font = `${style.fontSize} ${style.fontFamily}`;
    context.textBaseline = "middle";
    context.strokeStyle = style.color;
    for (let depth = 0; depth < this.crowds.length; depth++) {
      const y = this.topOf(depth) - Math.round(viewport.scrollTop);
      if (y <= -ROW_HEIGHT || y >= visible) {
        continue;
      }
      context.globalAlpha = depth < scene.zoom.depth ? 0.6 : 1;
      context.fillStyle = CROWD_COLOUR;
      for (const { x, width } of this.crowds[depth] || []) {
        context.fillRect(x, y, width, ROW_HEIGHT - 1);
      }
      for (const box of this.rows[depth] || []) {
        this.drawBox(context, box, y, scene);
      }
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box} box
   * @param {number} y
   * @param {Scene} scene
   */
  drawBox(context, box, y, scene) {
    const x = Math.round(box.x);
    const pixels = Math.round(box.x + box.width) - x;
    const width = pixels > 2 ? pixels - 1 : Math.max(pixels, 1);
    context.fillStyle = scene.colourOf(box.branch);
    context.fillRect(x, y, width, ROW_HEIGHT - 1);
    let left = x;
    for (const { colour, share } of width < NARROWEST_LABEL ? [] : scene.stripesOf(box.branch)) {
      context.fillStyle = colour;
      context.fillRect(left, y + ROW_HEIGHT - 1 - STRIPE_HEIGHT, share * width, STRIPE_HEIGHT);
      left += share * width;
    }
    if (box === this.current) {
      context.strokeRect(x + 0.5, y + 0.5, width - 1, ROW_HEIGHT - 2);
    }
    if (width >= NARROWEST_LABEL) {
      context.fillStyle = LABEL_COLOUR;
      const label = shortened(context, box.branch.name, width - 2 * LABEL_MARGIN);
      context.fillText(label, x + LABEL_MARGIN, y + ROW_HEIGHT / 2 - 1);
    }
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX, offsetY }) {
    const y = offsetY + this.viewport.scrollTop;
    const row = this.rows.find((_, depth) =>
      y >= this.topOf(depth) && y < this.topOf(depth) + ROW_HEIGHT);
    return row && row.find((box) => offsetX >= box.x && offsetX < box.x + box.width);
  }

  /** @param {Box} box Scrolls to it, and gives its middle in the window. */
  reveal(box) {
    const { viewport } = this;
    const top = this.topOf(box.branch.depth);
    viewport.scrollTop =
      Math.min(top, Math.max(viewport.scrollTop, top + ROW_HEIGHT - viewport.clientHeight));
    const corner = viewport.getBoundingClientRect();
    return {
      x: corner.left + box.x + box.width / 2,
      y: corner.top + top - viewport.scrollTop + ROW_HEIGHT / 2,
    };
  }

  /**
   * Outlines a box, and describes it near a place in the window.
   * @param {Box | undefined} box
   */
  point(box, x = 0, y = 0) {
    const { tooltip } = this;
    tooltip.hidden = !box;
    if (box !== this.current) {
      this.current = box;
      this.canvas.style.cursor = box ? "pointer" : "";
      tooltip.replaceChildren(...box ? this.describe(box.branch) : []);
      this.draw();
    }
    const gap = 14;
    tooltip.style.left = "0"; // Its width depends on the room to its right.
    const { offsetWidth, offsetHeight } = tooltip;
    const fitsBelow = y + gap + offsetHeight < innerHeight;
    tooltip.style.left = `${Math.max(0, Math.min(x + gap, innerWidth - offsetWidth - 2 * gap))}px`;
    tooltip.style.top = `${fitsBelow ? y + gap : y - gap - offsetHeight}px`;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (!this.scene || event.altKey) {
      return;
    }
    const from = this.current || this.rows[this.scene.zoom.depth][0];
    if (event.key === "Enter") {
      this.onPick(from.branch);
    } else if (event.key.startsWith("Arrow")) {
      event.preventDefault();
      const box = this.neighbourOf(from, event.key, this.scene.hangs) || from;
      const { x, y } = this.reveal(box);
      this.point(box, x, y);
    }
  }

  /**
   * @param {Box} from
   * @param {string} arrow
   * @param {boolean} hangs
   */
  neighbourOf(from, arrow, hangs) {
    const { branch } = from;
    if (arrow === "ArrowLeft" || arrow === "ArrowRight") {
      const row = this.rows[branch.depth];
      return row[row.indexOf(from) + (arrow === "ArrowLeft" ? -1 : 1)];
    }
    const deeper = (arrow === "ArrowDown") === hangs;
    const row = this.rows[branch.depth + (deeper ? 1 : -1)] || [];
    return row.find((box) => deeper ? box.branch.parent === branch : box.branch === branch.parent);
  }
}

/**
 * Drops the outer namespaces and packages of a name, and then its end, until it fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room In pixels.
 */
function shortened(context, name, room) {
  const scope = /^…?(\(anonymous namespace\)|[\w.-]+(<[^<>]*>)?)(::|\/)(?=\D)/;
  let text = name;
  while (scope.test(text) && context.measureText(text).width > room) {
    text = text.replace(scope, "…");
  }
  let label = text;
  let length = text.length;
  for (let width; length > 1 && (width = context.measureText(label).width) > room;) {
    length = Math.max(1, Math.min(length - 1, Math.floor(length * room / width)));
    label = `${text.slice(0, length).replace(/^…/, "")}…`;
  }
  return label;
}
