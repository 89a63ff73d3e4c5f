// The slices of a series: where they lie, and their pixels, which are fetched around the one that is wanted.
import { call, fetchBytes } from "./api.js";

const CACHE_BYTES = 256 << 20;
const AHEAD = 12;

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export class Stack {
    wanted = 0;
    #pixels = new Map(); // By index: Hounsfield units, or the Error that came instead.
    #fetching = false;

    // The outlines are those of `job`. `onarrival` is called with the index of each slice that has been fetched.
    constructor(description, job, onarrival) {
        Object.assign(this, description, { job, onarrival });
    }

    close() {
        this.onarrival = null;
    }

    pixels(index) {
        return this.#pixels.get(index);
    }

    // A position in the patient as millimetres to the right and down.
    project(position) {
        return [dot(position, this.right), dot(position, this.down)];
    }

    // From the centres of a slice's pixels to what `project` gives.
    placement(index) {
        const { column_step_mm, row_step_mm, origin_mm } = this.slices[index];
        return new DOMMatrix([column_step_mm, row_step_mm, origin_mm].flatMap(this.project, this));
    }

    nearest(position) {
        const height = dot(position, this.normal);
        const distances = this.slices.map((slice) => Math.abs(dot(slice.origin_mm, this.normal) - height));
        return distances.indexOf(Math.min(...distances));
    }

    want(index) {
        this.wanted = Math.max(0, Math.min(index, this.slices.length - 1));
        if (this.pixels(this.wanted) instanceof Error) this.#pixels.delete(this.wanted);
        if (!this.#fetching) this.#fetchMissing();
    }

    #nextMissing() {
        for (let away = 0; away <= AHEAD; away++)
            for (const index of [this.wanted + away, this.wanted - away])
                if (this.slices[index] && !this.#pixels.has(index)) return index;
        return null;
    }

    #makeRoom() {
        const reach = Math.max(AHEAD, CACHE_BYTES / (2 * this.columns * this.rows) / 2);
        for (const index of this.#pixels.keys()) if (Math.abs(index - this.wanted) > reach) this.#pixels.delete(index);
    }

    // An outline takes the place of its finding's ring.
    async #trace(slice) {
        const { marks } = await call("GET", `instances/${slice.instance}/outlines?frame=${slice.frame}&job=${this.job}`);
        const rings = slice.marks.filter((ring) => !marks.some((mark) => mark.key === ring.key));
        Object.assign(slice, { marks: [...marks, ...rings], untraced: false });
    }

    // A slice is never shown without its outlines.
    async #fetch(slice) {
        const path = `instances/${slice.instance}/pixels?frame=${slice.frame}`;
        const [bytes] = await Promise.all([fetchBytes(path), slice.untraced && this.#trace(slice)]);
        return new Int16Array(bytes);
    }

    async #fetchMissing() {
        this.#fetching = true;
        for (let index; this.onarrival && (index = this.#nextMissing()) !== null; ) {
            this.#pixels.set(index, await this.#fetch(this.slices[index]).catch((error) => error));
            this.#makeRoom();
            this.onarrival?.(index);
        }
        this.#fetching = false;
    }
}
