// The findings of one job, and their review.
import { call } from "./api.js";
import { action, element, fill, joined, moment, sentence } from "./dom.js";
import { headline } from "./worklist.js";

const mm = (value) => value.toFixed(1);

function measures(spot) {
    if (!spot.diameter_mm) return "Too large or merged to outline; maybe a mass, airless lung or fluid";
    return joined(
        `${mm(spot.diameter_mm)} mm (${mm(spot.long_axis_mm)} × ${mm(spot.short_axis_mm)})`,
        `${Math.round(spot.volume_mm3).toLocaleString("en")} mm³`,
        spot.type,
        spot.calcified && "calcified",
        spot.certainty_percent && `certainty ${spot.certainty_percent}%`,
    );
}

function change(spot) {
    const text = joined(
        spot.change,
        spot.prior_diameter_mm && `was ${mm(spot.prior_diameter_mm)} mm`,
        spot.doubling_days > 0 && `doubles in ${Math.round(spot.doubling_days)} days`,
    );
    return text && element("div", sentence(text));
}

function guidance(advice) {
    const caveats = advice.caveats.map((text) => element("p.faint", text));
    return element(
        "details.guidance",
        element("summary", element("strong", `Suggested: ${advice.headline}`), element("div", advice.next_step)),
        element("p", advice.reason),
        caveats,
    );
}

export class ResultCard {
    element = element("div.card.result");
    selected = null; // The key of a finding.
    #drafts = new Map(); // Decisions that are not signed yet.
    #preview = null; // The outcome, headline and guidance that they would give.
    #previewIsStale = false;
    #previews = 0;

    constructor(page) {
        this.page = page;
    }

    update(result) {
        if (this.result?.findings_uid !== result.findings_uid) {
            this.#drafts.clear();
            this.#preview = null;
        }
        if (JSON.stringify(result) === JSON.stringify(this.result)) return;
        this.result = result;
        this.#render();
    }

    get #mayDecide() {
        return this.result.review?.state === "waiting" && this.page.session.radiologist;
    }

    // True, false, or undefined while nobody has decided.
    decision(key) {
        if (this.#mayDecide) return this.#drafts.get(key);
        return this.result.findings.find((spot) => spot.key === key)?.accepted;
    }

    async select(spot) {
        this.selected = spot.key;
        this.#render();
        this.element.querySelector(".selected").scrollIntoView({ block: "nearest" });
        await this.page.choose(this.result.series_instance_uid, this.result.job);
        this.page.viewer.goTo(spot.centre_mm);
    }

    step(by) {
        const spots = this.result.findings;
        const next = spots[spots.findIndex((spot) => spot.key === this.selected) + by];
        if (next) this.select(next);
    }

    // What has not been decided yet counts as accepted. Nothing can be signed until its outcome is on the screen.
    async #lookAhead() {
        const turn = ++this.#previews;
        const decisions = Object.fromEntries(this.result.findings.map(({ key }) => [key, this.decision(key) ?? true]));
        const preview = await call("POST", `jobs/${this.result.job}/preview`, { decisions }).catch(() => null);
        if (turn !== this.#previews || !preview) return;
        this.#preview = preview;
        this.#previewIsStale = false;
        this.#render();
    }

    decide(key, accepted) {
        if (!this.#mayDecide || key === null) return;
        this.#drafts.set(key, accepted);
        this.#previewIsStale = true;
        this.#lookAhead();
        this.#render();
        this.page.viewer.draw();
    }

    #verdict(spot) {
        const decided = this.decision(spot.key);
        if (!this.#mayDecide) {
            const word = decided ? "accepted" : "rejected";
            return decided !== undefined && element(`span.badge.${word}`, sentence(word));
        }
        return [true, false].map((accepted) => {
            const word = accepted ? "accept" : "reject";
            const onclick = () => this.decide(spot.key, accepted);
            return element(`button.${word}`, { ariaPressed: String(decided === accepted), onclick }, sentence(word));
        });
    }

    #finding(spot) {
        const row = element(
            "li.finding",
            { onclick: () => this.select(spot) },
            element("div.tools", element("strong", spot.name), element("span", spot.place), this.#verdict(spot)),
            this.result.analysis !== "liver" && element("div.faint", measures(spot)),
            change(spot),
        );
        row.classList.toggle("selected", spot.key === this.selected);
        row.classList.toggle("struck", this.decision(spot.key) === false);
        return row;
    }

    async #sign() {
        const { job, findings_uid } = this.result;
        await call("POST", `jobs/${job}/review`, { findings_uid, decisions: Object.fromEntries(this.#drafts) });
        await this.page.look();
    }

    #review() {
        const { review, findings } = this.result;
        if (review.state === "signed")
            return [
                element("p.faint", `Reviewed by ${review.reviewer}, ${moment(review.time)}`),
                review.error && element("p.problem", `The reviewed results are not written yet: ${review.error}`),
            ];
        if (!this.#mayDecide) return element("p.faint", "The results are held until a radiologist reviews them.");
        const open = findings.length - this.#drafts.size;
        const label = `Sign and send to ${review.destinations.join(", ")}`;
        const sign = action(label, () => this.#sign(), "button.primary");
        sign.firstChild.disabled = open > 0 || this.#previewIsStale;
        const keys = [element("kbd", "A"), " accepts, ", element("kbd", "R"), " rejects"];
        return element("div.tools", sign, open > 0 && element("span.faint", `${open} to decide: `, keys));
    }

    #render() {
        const result = { ...this.result, ...(this.#mayDecide && this.#preview) };
        fill(
            this.element,
            element(`h1.outcome.${result.outcome}`, headline(result)),
            result.scope && element("p.faint", sentence(result.scope)),
            result.limits.map((text) => element("p.limit", text)),
            result.guidance && guidance(result.guidance),
            result.comparison && element("p.faint", sentence(result.comparison)),
            element("ul", result.findings.map(this.#finding, this)),
            result.review && this.#review(),
        );
    }
}
