// Draws a slice and its marks. `view` is a DOMMatrix from the stack's millimetres to the canvas's pixels.

const COLOURS = new Map([
    [undefined, "#ffd23f"],
    [true, "#5fd68b"],
    [false, "#ff7d7d"],
]);

// How far from a finding's centre a ring is drawn, where it has no outline.
const RING_MM = 15;

// Kept from slice to slice.
const greys = document.createElement("canvas");
let image;

export function paintPixels(context, view, stack, index, range) {
    const units = stack.pixels(index);
    const { columns: width, rows: height } = stack;
    if (image?.width !== width || image.height !== height) {
        image = new ImageData(width, height);
        image.data.fill(255);
        Object.assign(greys, { width, height });
    }
    const { data } = image;
    const [black, gain] = [range.level - range.width / 2, 255 / range.width];
    for (let i = 0, at = 0; i < units.length; i++, at += 4)
        data[at] = data[at + 1] = data[at + 2] = (units[i] - black) * gain;
    greys.getContext("2d").putImageData(image, 0, 0);
    context.setTransform(view.multiply(stack.placement(index)));
    context.drawImage(greys, -0.5, -0.5);
    context.resetTransform();
}

function paintText(context, text, x, y, colour) {
    Object.assign(context, {
        font: `bold ${14 * devicePixelRatio}px sans-serif`,
        textAlign: "center",
        textBaseline: "middle",
        lineJoin: "round",
        lineWidth: 3 * devicePixelRatio,
        strokeStyle: "black",
        fillStyle: colour,
    });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
}

function ring([x, y]) {
    const angles = Array.from({ length: 48 }, (_, i) => (i * Math.PI) / 24);
    return angles.map((angle) => [x + RING_MM * Math.cos(angle), y + RING_MM * Math.sin(angle)]);
}

// `decision` is as ResultCard gives it. What is rejected is dashed too, since not everyone tells red from green.
export function paintMark(context, view, stack, mark, decision) {
    const flat = mark.loops?.map((loop) => loop.map(stack.project, stack)) ?? [ring(stack.project(mark.centre_mm))];
    const loops = flat.map((loop) => loop.map(([x, y]) => view.transformPoint({ x, y })));
    Object.assign(context, { strokeStyle: COLOURS.get(decision), lineWidth: 1.5 * devicePixelRatio });
    context.setLineDash(decision === false ? [4 * devicePixelRatio] : []);
    for (const loop of loops) {
        context.beginPath();
        for (const { x, y } of loop) context.lineTo(x, y);
        context.closePath();
        context.stroke();
    }
    context.setLineDash([]);
    const points = loops.flat();
    const [right, top] = [Math.max(...points.map((point) => point.x)), Math.min(...points.map((point) => point.y))];
    paintText(context, mark.key, right + 8 * devicePixelRatio, top - 6 * devicePixelRatio, COLOURS.get(decision));
}

function sideLetter(direction, sign) {
    const sizes = direction.map(Math.abs);
    const axis = sizes.indexOf(Math.max(...sizes));
    return (direction[axis] * sign > 0 ? "LPH" : "RAF")[axis];
}

export function paintSides(context, stack) {
    const { width, height } = context.canvas;
    const inset = 14 * devicePixelRatio;
    paintText(context, sideLetter(stack.right, -1), inset, height / 2, "white");
    paintText(context, sideLetter(stack.right, 1), width - inset, height / 2, "white");
    paintText(context, sideLetter(stack.down, -1), width / 2, inset, "white");
    paintText(context, sideLetter(stack.down, 1), width / 2, height - inset, "white");
}
