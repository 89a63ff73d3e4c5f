// The slice viewer: what it shows, and how keys and the mouse change that.
import { call } from "./api.js";
import { dot, Stack } from "./stack.js";
import { sentence } from "./dom.js";
import { paintMark, paintPixels, paintSides } from "./paint.js";

const LUNG = { level: -600, width: 1500 };
const SOFT_TISSUE = { level: 40, width: 400 };
const BONE = { level: 400, width: 1800 };
const ZOOM_STEP = 1.5;
const ZOOM_MOST = 12;
const WHEEL_PER_SLICE = 40; // A touchpad sends many small steps.

export class Viewer {
    #window = LUNG;
    #outlines = true;
    #zoom = 1;
    #centre = null; // In the stack's millimetres. Null for the middle of the image.
    #focus = null; // Where zooming leads: to the finding that was chosen last.
    #wheel = 0;
    #path;
    #opened;
    #stack;
    #card;

    #keys = {
        ArrowDown: () => this.#scroll(1),
        ArrowUp: () => this.#scroll(-1),
        PageDown: () => this.#scroll(10),
        PageUp: () => this.#scroll(-10),
        Home: () => this.#scroll(-Infinity),
        End: () => this.#scroll(Infinity),
        1: () => (this.#window = LUNG),
        2: () => (this.#window = SOFT_TISSUE),
        3: () => (this.#window = BONE),
        "+": () => this.#zoomBy(ZOOM_STEP),
        "=": () => this.#zoomBy(ZOOM_STEP),
        "-": () => this.#zoomBy(1 / ZOOM_STEP),
        0: () => this.#zoomBy(0),
        o: () => (this.#outlines = !this.#outlines),
        n: () => this.#card?.step(1),
        p: () => this.#card?.step(-1),
        a: () => this.#card?.decide(this.#card.selected, true),
        r: () => this.#card?.decide(this.#card.selected, false),
    };

    constructor(root, signal) {
        this.part = (selector) => root.querySelector(selector);
        this.canvas = this.part("canvas");
        this.slider = this.part("input");
        for (const button of root.querySelectorAll("[data-key]"))
            button.onclick = () => this.#press(button.dataset.key);
        this.slider.oninput = () => this.#stack && this.#show(this.slider.valueAsNumber);
        this.canvas.onpointerdown = (event) => this.canvas.setPointerCapture(event.pointerId);
        this.canvas.onpointermove = (event) => this.#onPointer(event);
        this.canvas.onwheel = (event) => this.#onWheel(event);
        addEventListener("keydown", (event) => this.#onKey(event), { signal });
        new ResizeObserver(() => this.draw()).observe(this.canvas);
        signal.addEventListener("abort", () => this.close(""));
    }

    // `card` is the ResultCard whose findings are outlined, if there is one.
    open(path, name, card) {
        if (path !== this.#path) {
            this.close("Loading…");
            this.#path = path;
            this.#card = card;
            if (card) this.#window = card.result.analysis === "liver" ? SOFT_TISSUE : LUNG;
            this.part(".series").textContent = name;
            this.#opened = call("GET", path).then(
                (description) => path === this.#path && this.#begin(description),
                (error) => path === this.#path && this.close(sentence(error.message)),
            );
        }
        this.draw();
        return this.#opened;
    }

    close(notice) {
        this.#stack?.close();
        this.#stack = this.#path = this.#card = this.#centre = this.#focus = null;
        this.#zoom = 1;
        for (const corner of [".slice", ".window", ".probe"]) this.part(corner).textContent = "";
        this.part(".notice").textContent = notice;
        this.draw();
    }

    goTo(position) {
        if (!this.#stack) return;
        this.#focus = this.#stack.project(position);
        this.#zoomBy(1);
        this.#show(this.#stack.nearest(position));
    }

    #begin(description) {
        const job = this.#card?.result.job;
        const stack = new Stack(description, job, (index) => index === stack.wanted && this.draw());
        this.#stack = stack;
        this.slider.max = stack.slices.length - 1;
        if (this.#card?.selected === null && this.#card.result.findings.length > 0) this.#card.step(1);
        else this.#show(stack.slices.length >> 1);
    }

    #show(index) {
        this.#stack.want(index);
        this.slider.value = this.#stack.wanted;
        this.draw();
    }

    #scroll(by) {
        this.#show(this.#stack.wanted + by);
    }

    #zoomBy(factor) {
        this.#zoom = Math.max(1, Math.min(this.#zoom * factor, ZOOM_MOST));
        this.#centre = this.#zoom > 1 ? this.#focus : null;
    }

    #press(key) {
        if (!this.#stack || !Object.hasOwn(this.#keys, key)) return false;
        this.#keys[key]();
        this.draw();
        return true;
    }

    #onKey(event) {
        const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
        if (!event.ctrlKey && !event.altKey && !event.metaKey && this.#press(key)) event.preventDefault();
    }

    #onWheel(event) {
        event.preventDefault();
        this.#wheel += event.deltaMode ? event.deltaY * WHEEL_PER_SLICE : event.deltaY;
        if (!this.#stack || Math.abs(this.#wheel) < WHEEL_PER_SLICE) return;
        this.#scroll(Math.sign(this.#wheel));
        this.#wheel = 0;
    }

    #onPointer(event) {
        if (!this.#stack) return;
        const toMillimetres = this.#view().inverse();
        const at = (x, y) => toMillimetres.transformPoint({ x: x * devicePixelRatio, y: y * devicePixelRatio });
        this.#probe(at(event.offsetX, event.offsetY));
        if (!event.buttons) return;
        if (event.shiftKey || event.buttons !== 1) {
            const { clientWidth, clientHeight } = this.canvas;
            const { x, y } = at(clientWidth / 2 - event.movementX, clientHeight / 2 - event.movementY);
            this.#centre = this.#focus = [x, y];
        } else {
            const { level, width } = this.#window;
            this.#window = { level: level + 2 * event.movementY, width: Math.max(10, width + 4 * event.movementX) };
        }
        this.draw();
    }

    #probe(point) {
        const { wanted, columns } = this.#stack;
        const pixel = this.#stack.placement(wanted).inverse().transformPoint(point);
        const [column, row] = [Math.round(pixel.x), Math.round(pixel.y)];
        const inside = column >= 0 && column < columns;
        const value = inside ? this.#stack.pixels(wanted)?.[row * columns + column] : undefined;
        this.part(".probe").textContent = value === undefined ? "" : `${value} HU`;
    }

    #view() {
        const { columns, rows, wanted } = this.#stack;
        const { width, height } = this.canvas;
        const place = this.#stack.placement(wanted);
        const middle = place.transformPoint({ x: (columns - 1) / 2, y: (rows - 1) / 2 });
        const [x, y] = this.#centre ?? [middle.x, middle.y];
        const across = Math.abs(place.a) * columns + Math.abs(place.c) * rows;
        const down = Math.abs(place.b) * columns + Math.abs(place.d) * rows;
        const scale = this.#zoom * Math.min(width / across, height / down);
        return new DOMMatrix().translate(width / 2, height / 2).scale(scale).translate(-x, -y);
    }

    // Setting the size would make a new canvas for every slice.
    #clear() {
        const { canvas } = this;
        const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => size * devicePixelRatio);
        if (canvas.width !== Math.floor(width) || canvas.height !== Math.floor(height))
            Object.assign(canvas, { width, height });
        const context = canvas.getContext("2d");
        context.reset();
        return context;
    }

    // Until a slice has come, the one before it stays, with its own marks and caption.
    draw() {
        const stack = this.#stack;
        const pixels = stack?.pixels(stack.wanted);
        if (stack && !pixels) return;
        const context = this.#clear();
        if (!stack) return;
        this.#caption(pixels);
        if (pixels instanceof Error) return;
        const view = this.#view();
        paintPixels(context, view, stack, stack.wanted, this.#window);
        paintSides(context, stack);
        for (const mark of this.#outlines ? stack.slices[stack.wanted].marks : [])
            paintMark(context, view, stack, mark, this.#card?.decision(mark.key));
    }

    #caption(pixels) {
        const { slices, wanted, normal } = this.#stack;
        const height = dot(slices[wanted].origin_mm, normal).toFixed(1);
        const lines = [`Image ${slices[wanted].number}`, `${wanted + 1} of ${slices.length}`, `${height} mm`];
        this.part(".notice").textContent = pixels instanceof Error ? sentence(pixels.message) : "";
        this.part(".slice").textContent = lines.join("\n");
        this.part(".window").textContent = `W ${Math.round(this.#window.width)}  L ${Math.round(this.#window.level)}`;
        this.part("[data-key=o]").ariaPressed = String(this.#outlines);
    }
}
