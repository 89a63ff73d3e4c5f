// One study: its images beside its results, series and timeline.
import { call, watch } from "./api.js";
import { DELIVERY_STATES } from "./destinations.js";
import { action, dicomDate, element, fill, joined, moment, patientName, sentence, show } from "./dom.js";
import { ResultCard } from "./result.js";
import { Viewer } from "./viewer.js";
import { lackOfResult, stateBadge } from "./worklist.js";

function banner(study) {
    return [
        element("h1", element("bdi", patientName(study))),
        element("span", joined(study.patient_id && `ID ${study.patient_id}`, dicomDate(study.birth_date), study.sex)),
        element(
            "span.faint",
            joined(
                dicomDate(study.study_date),
                study.description,
                study.accession_number && `accession ${study.accession_number}`,
            ),
        ),
        stateBadge(study),
    ];
}

const seriesName = (series) => series.description || `Unnamed ${series.modality}`;

function deliveryLine(job, delivery, canResend, look) {
    const resend = () => call("POST", `jobs/${job.id}/resend`, { destination: delivery.destination }).then(look);
    return element(
        "div.delivery",
        element("span", delivery.destination),
        element(`span.badge.${delivery.state}`, DELIVERY_STATES[delivery.state]),
        canResend && delivery.state !== "held" && action("Resend", () => resend().then(() => "Asked")),
        delivery.error && element("div.problem", sentence(delivery.error)),
    );
}

const isViewable = (series) => series.modality === "CT" && series.instances > 0;

function jobLines(study, job, look) {
    const outcome = job.headline && `${job.analysis}: ${job.headline}${job.replaced_by_uid ? " (replaced)" : ""}`;
    return [
        outcome && !job.silent && element("div", outcome),
        job.state !== "done" && job.error && element("div.problem", sentence(job.error)),
        job.deliveries.map((each) => deliveryLine(job, each, study.kept && !job.replaced_by_uid, look)),
    ];
}

function seriesCard(study, series, open, look) {
    const said = series.jobs.some((job) => job.reason === series.reason && !job.silent);
    const count = series.instances === 1 ? "1 instance" : `${series.instances} instances`;
    return element(
        "div.card",
        element(
            "div.tools",
            element("strong", seriesName(series)),
            element(`span.badge.${series.state}`, sentence(series.state)),
            isViewable(series) && element("button", { onclick: open }, "View"),
        ),
        element("div.faint", joined(series.modality, count, series.source && `from ${series.source}`)),
        series.reason && !said && element("div", `Not analysed, because ${series.reason}`),
        series.jobs.map((job) => jobLines(study, job, look)),
    );
}

// An event names a series by its UID, which tells a reader nothing.
function timeline(study) {
    const named = (uid) => {
        const series = study.series.find((each) => each.series_instance_uid === uid);
        return series ? `“${seriesName(series)}”` : uid;
    };
    return study.events.map((event) =>
        element(
            "li",
            { title: event.text },
            element("span.time", moment(event.time)),
            element("span", sentence(event.text.replace(/\d+(\.\d+)+/g, named))),
        ),
    );
}

// The UID of the series with the first result, or else of the longest.
function firstToShow(study) {
    const viewable = study.series.filter(isViewable).toSorted((a, b) => b.instances - a.instances);
    const uids = viewable.map((series) => series.series_instance_uid);
    return study.results.map((result) => result.series_instance_uid).find((uid) => uids.includes(uid)) ?? uids[0];
}

function lackOfImages(study) {
    if (!study.kept) return "The images have been deleted.";
    const any = study.series.some((series) => series.instances > 0);
    return any ? "Only CT is shown here. View this study in the PACS." : "No image has arrived yet.";
}

export function showStudy(id, session, signal) {
    const view = show("study");
    const viewer = new Viewer(view.querySelector(".viewer"), signal);
    const look = watch(() => `studies/${id}`, render, signal);
    let cards = new Map(); // By job. A card is kept, with the decisions that have been made in it so far.
    let current, chosen;

    // Opens a series, with the outlines of that job, or else of its first result if it has one.
    function open(uid, wanted) {
        const series = current.series.find((each) => each.series_instance_uid === uid);
        const card = cards.get(wanted) ?? [...cards.values()].find((each) => each.result.series_instance_uid === uid);
        const job = card ? `?job=${card.result.job}&outlines=none` : `?instances=${series.instances}`;
        return viewer.open(`studies/${id}/series/${encodeURIComponent(uid)}/slices${job}`, seriesName(series), card);
    }

    function choose(uid, job) {
        chosen = [uid, job];
        return open(uid, job);
    }

    function cardOf(result) {
        const card = cards.get(result.job) ?? new ResultCard({ session, viewer, choose, look });
        card.update(result);
        return [result.job, card];
    }

    function render(study) {
        current = study;
        cards = new Map(study.results.map(cardOf));
        const results = [...cards.values()].map((card) => card.element);
        const seriesCards = study.series.map((each) =>
            seriesCard(study, each, () => choose(each.series_instance_uid), look),
        );
        fill(view.querySelector(".banner"), banner(study));
        fill(view.querySelector(".results"), results.length ? results : element("div.card", lackOfResult(study)));
        fill(view.querySelector(".series-list"), seriesCards);
        fill(view.querySelector(".timeline"), timeline(study));
        const first = firstToShow(study);
        if (first) open(...(chosen ?? [first]));
        else viewer.close(lackOfImages(study));
    }
}
