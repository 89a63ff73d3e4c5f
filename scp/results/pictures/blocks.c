#include "scp/results/pictures/blocks.h"

enum { ADVICE_HEIGHT = 112, BAR_WIDTH = 5 };
enum { LETTERS_A_LINE = 96, LINE_HEIGHT = 20, NOTHING_FOUND_LINES = 5 };

static const Window OVERVIEW_WINDOW = {-380, 1200};

// Outcomes differ in brightness, sign and words too, as many reading monitors show no colour.
static const struct {
    Colour ground, ink;
    const char *sign;
} LOOKS[] = {
    [OUTCOME_FINDINGS] = {PALE_BLUE, BLACK, "◉"},
    [OUTCOME_NONE] = {DEEP_GREEN, WHITE, "✓"},
    [OUTCOME_NONE_BUT_LIMITED] = {ORANGE, BLACK, "⚠"},
    [OUTCOME_NOT_ANALYSED] = {RED, WHITE, "✕"},
};

Box room_take(Box *room, double height)
{
    const Box taken = {room->x, room->y, room->width, height};
    room->y += height + BLOCK_GAP;
    room->height -= height + BLOCK_GAP;
    return taken;
}

// Returns the box that the text has taken, which is at most `most` high. Empty text takes nothing.
static Box paragraph(Canvas *canvas, Box *room, double most, Pen pen, const char *text)
{
    const Box box = {room->x + BLOCK_PADDING, room->y, room->width - BLOCK_PADDING, fmin(most, room->height)};
    pen.wrap = true;
    return *text && box.height > 0 ? room_take(room, canvas_text(canvas, box, pen, "%s", text)) : (Box){0};
}

static Box notes(Canvas *canvas, Box *room, double most, Pen pen, const Subject *subject, unsigned kinds)
{
    AUTO_FREE char *text = notes_join(subject->notes, kinds, kinds & (NOTE_LIMIT | NOTE_CAVEAT) ? "•  " : "");
    return paragraph(canvas, room, most, pen, text);
}

// A guess, from their lengths, for a block of BLOCK_WIDTH.
static double notes_lines(const Subject *subject, unsigned kinds)
{
    double lines = 0;
    for (guint i = 0; i < subject->notes->len; i++) {
        const Note *note = &g_array_index(subject->notes, Note, i);
        lines += note->kind & kinds ? ceil((double)strlen(note->text) / LETTERS_A_LINE) : 0;
    }
    return lines;
}

double block_words_height(const Subject *subject)
{
    const double lines =
        notes_lines(subject, NOTE_ANY & ~(NOTE_SCOPE | NOTE_FIGURES)) + (subject->spot_count ? 0 : NOTHING_FOUND_LINES);
    return lines * LINE_HEIGHT + 8 * BLOCK_GAP;
}

// Beside what has been drawn since the room was as in `before`.
static void draw_bar(Canvas *canvas, Box before, const Box *room, Colour colour)
{
    if (room->y > before.y)
        canvas_fill(canvas, (Box){before.x, before.y, BAR_WIDTH, room->y - before.y - BLOCK_GAP}, colour);
}

void block_banner(Canvas *canvas, Box *room, const Subject *subject, const char *aside)
{
    const Box banner = room_take(room, BANNER_HEIGHT);
    const Outcome outcome = findings_outcome(subject->findings);
    const Colour ink = LOOKS[outcome].ink;
    const double sign_width = 96, left = banner.x + sign_width, width = banner.width - sign_width - BLOCK_PADDING;
    canvas_fill(canvas, banner, LOOKS[outcome].ground);
    canvas_text(canvas, (Box){banner.x, banner.y, sign_width, banner.height},
                (Pen){.size = 56, .colour = ink, .align = PANGO_ALIGN_CENTER}, "%s", LOOKS[outcome].sign);
    const Box above = {left, banner.y + 12, width, 24};
    canvas_text(canvas, above, (Pen){.size = 17, .colour = ink}, "%s", subject->topic->title);
    canvas_text(canvas, above, (Pen){.size = 17, .colour = ink, .align = PANGO_ALIGN_RIGHT}, "%s", aside);
    canvas_text(canvas, (Box){left, banner.y + 40, width, 52},
                (Pen){.size = 40, .colour = ink, .bold = true, .wrap = true}, "%s",
                subject->series ? subject->headline : "NOT ANALYSED");
}

void block_refusal(Canvas *canvas, Box room, const Subject *subject)
{
    const double edge = 8, top = room.y - BLOCK_GAP - edge / 2;
    cairo_rectangle(canvas->cairo, room.x + edge / 2, top, room.width - edge, room.y + room.height - top - edge / 2);
    canvas_colour(canvas, RED);
    cairo_set_line_width(canvas->cairo, edge);
    cairo_stroke(canvas->cairo);

    const Colour ink = canvas->theme->ink;
    Box inner = {room.x + 80, room.y + 54, room.width - 160, room.height - 80};
    paragraph(canvas, &inner, 100, (Pen){.size = 32, .colour = ink, .bold = true}, subject->topic->unanswered);
    room_take(&inner, 30);
    paragraph(canvas, &inner, 360, (Pen){.size = 28, .colour = ink}, subject->headline);
    room_take(&inner, 30);
    notes(canvas, &inner, inner.height, (Pen){.size = 20, .colour = ink}, subject, NOTE_CATEGORY | NOTE_ADVICE);
}

static void draw_nothing_found(Canvas *canvas, Box *room, const Subject *subject)
{
    const double height = NOTHING_FOUND_LINES * LINE_HEIGHT;
    if (findings_are_limited(subject->findings))
        paragraph(canvas, room, height, (Pen){.size = 20, .colour = canvas->theme->warning},
                  "This result is incomplete.\nNothing was found in what could be searched. That does not clear the "
                  "lungs: see the limits below.");
    else
        notes(canvas, room, height, (Pen){.size = 20, .colour = canvas->theme->ink}, subject, NOTE_SCOPE);
}

void block_impression(Canvas *canvas, Box *room, const Subject *subject)
{
    const Colour ink = canvas->theme->ink;
    if (!subject->spot_count)
        draw_nothing_found(canvas, room, subject);
    const Box before = *room;
    notes(canvas, room, 32, (Pen){.size = 24, .colour = ink, .bold = true}, subject, NOTE_CATEGORY);
    notes(canvas, room, ADVICE_HEIGHT, (Pen){.size = 17, .colour = ink}, subject, NOTE_ADVICE);
    draw_bar(canvas, before, room, canvas->theme->faint);
    notes(canvas, room, 63, (Pen){.size = 17, .colour = ink}, subject, NOTE_REVIEW | NOTE_COMPARISON);
}

void block_warnings(Canvas *canvas, Box *room, const Subject *subject)
{
    const Box before = *room;
    const Colour warning = canvas->theme->warning;
    if (subject->findings->limits->len)
        paragraph(canvas, room, 24, (Pen){.size = 17, .colour = warning, .bold = true}, "Limits of this result");
    const double limits = notes_lines(subject, NOTE_LIMIT), caveats = notes_lines(subject, NOTE_CAVEAT);
    notes(canvas, room, room->height * limits / fmax(limits + caveats, 1), (Pen){.size = 17, .colour = warning},
          subject, NOTE_LIMIT);
    draw_bar(canvas, before, room, warning);
    notes(canvas, room, room->height, (Pen){.size = 15, .colour = canvas->theme->ink}, subject, NOTE_CAVEAT);
}

void block_footnotes(Canvas *canvas, Box *room, const Subject *subject)
{
    const bool scope_is_shown = findings_outcome(subject->findings) == OUTCOME_NONE;
    notes(canvas, room, room->height * 0.65, (Pen){.size = 14, .colour = canvas->theme->ink}, subject,
          NOTE_FIGURES | (scope_is_shown ? 0 : NOTE_SCOPE));
    AUTO_FREE char *legend = g_strdup_printf(
        "Diameter is the mean of the long and the short axis on the image named. The core is the solid part of a "
        "part-solid nodule. Certainty is how likely a mark is a nodule, not how likely it is malignant; nodules are "
        "reported from %.0f%%. A mass is over %d mm and is given no certainty. A zone is a third of the lungs' height, "
        "given "
        "where the lobe is not known.",
        100 * subject->findings->lung->threshold, LARGEST_NODULE_MM);
    paragraph(canvas, room, room->height, (Pen){.size = 14, .colour = canvas->theme->faint}, legend);
}

// Shows where the scan ends inside the lungs.
static void draw_cut(const View *view, Canvas *canvas, double z_mm, double label_offset)
{
    const Box box = view->box;
    const double y = CLAMP(view_point(view, vec3(0, 0, z_mm)).y, box.y + 2, box.y + box.height - 2);
    canvas_fill(canvas, (Box){box.x, y - 2, box.width, 4}, ORANGE);
    canvas_text(canvas, (Box){box.x, y + label_offset - 12, box.width, 24},
                (Pen){.size = 17, .colour = ORANGE, .bold = true, .halo = true, .align = PANGO_ALIGN_CENTER},
                "the scan ends inside the lungs");
}

void block_overview(Canvas *canvas, Box box, const Subject *subject)
{
    const LungFindings *lung = subject->findings->lung;
    Vec3 centre_mm, size_mm;
    page_chest_bounds(subject, &centre_mm, &size_mm);
    const View view = view_coronal(box, centre_mm, fmax(size_mm.x * box.height / box.width, size_mm.z));
    // Only as deep as the lungs: the chest wall would veil them.
    const double depth_mm = lung->lungs_high_mm.y - lung->lungs_low_mm.y;
    view_draw_slab(&view, canvas, subject->series->volume, OVERVIEW_WINDOW, depth_mm);
    view_draw_sides(&view, canvas, 20);
    if (lung->cuts & LUNGS_CUT_ABOVE)
        draw_cut(&view, canvas, centre_mm.z + size_mm.z / 2, 44);
    if (lung->cuts & LUNGS_CUT_BELOW)
        draw_cut(&view, canvas, centre_mm.z - size_mm.z / 2, -44);
    marks_draw_projected(&view, canvas, subject);
}
