// Draws the maps that page_map.c describes. A map is a stack of layers: an overview, and windows
// with a cell for each element. A pixel shows the worst cell under it, so no mismatch is lost.
"use strict";

const GRADES = ["within the bound", "up to 10x over", "up to 100x", "up to 1000x", "more",
                "NaN or Inf", "unwritten"];
const FEWEST_ELEMENTS = 8; // on a side, when zoomed in
const RULER_HEIGHT = 18;

function add(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function decode([top, left, cellRows, cellColumns, height, width, runs]) {
    const grades = new Uint8Array(height * width);
    let at = 0;
    for (const [, letter, digits] of runs.matchAll(/([a-z])(\d*)/g)) {
        const count = Number(digits || 1);
        if (letter !== "z") {
            grades.fill(letter.charCodeAt(0) - "a".charCodeAt(0), at, at += count);
            continue;
        }
        for (let row = 0; row < count; row++, at += width)
            grades.copyWithin(at, at - width, at);
    }
    return {start: [top, left], cell: [cellRows, cellColumns], size: [height, width], grades};
}

function unravel(flat, shape) {
    const index = [];
    for (const extent of [...shape].reverse()) {
        index.unshift(flat % extent);
        flat = Math.floor(flat / extent);
    }
    return index;
}

// Pairs are [down, across] throughout. The view is `span` elements from `origin`.
class TensorMap {
    constructor(figure) {
        this.figure = figure;
        this.data = JSON.parse(figure.dataset.map);
        this.layers = this.data.layers.map(decode);
        this.extent = [this.data.rows, this.data.columns];
        this.build();
        this.listen();
        this.fit();
    }

    build() {
        const bar = add(this.figure, "div");
        const button = (textContent, title, onclick) =>
            add(bar, "button", {textContent, title, onclick});
        button("+", "Zoom in", () => this.zoom(0.5));
        button("\u2212", "Zoom out", () => this.zoom(2));
        button("Fit", "Show the whole tensor", () => this.fit());
        if (this.data.first >= 0) {
            button("First", "Go to the first mismatch", () => this.visit(this.data.first));
            button("Worst", "Go to the worst mismatch", () => this.visit(this.data.worst));
        }
        this.range = add(bar, "span", {className: "range"});
        this.canvas = add(this.figure, "canvas", {tabIndex: 0, role: "img"});
        this.canvas.ariaLabel = `A map of the errors in ${this.data.name}`;
        const height = Math.min(Math.max(this.data.rows * 24, 48), this.data.first < 0 ? 48 : 400);
        this.canvas.style.height = `${height + RULER_HEIGHT}px`;
        this.readout = add(this.figure, "output");
        const legend = add(this.figure, "div", {className: "legend"});
        GRADES.forEach((label, grade) => {
            const item = add(legend, "span");
            add(item, "i").style.background = `var(--grade${grade})`;
            item.append(label);
        });
        const caption = this.figure.appendChild(this.figure.querySelector("figcaption"));
        caption.append(" Scroll or double-click to zoom, and drag to move.");
    }

    listen() {
        const canvas = this.canvas;
        canvas.onwheel = event => {
            // With nothing left to zoom out of, the page scrolls.
            if (event.deltaY >= 0 && this.span.every((span, side) => span === this.extent[side]))
                return;
            event.preventDefault();
            this.zoom(event.deltaY < 0 ? 0.7 : 1 / 0.7, this.fractionAt(event));
        };
        canvas.ondblclick = event => this.zoom(0.25, this.fractionAt(event));
        canvas.onpointerdown = event => {
            this.grip = this.elementAt(event);
            canvas.setPointerCapture(event.pointerId);
        };
        canvas.onlostpointercapture = () => this.grip = null;
        canvas.onpointermove = event => {
            const fraction = this.fractionAt(event);
            if (this.grip)
                this.show(this.grip.map((at, side) => at - fraction[side] * this.span[side]));
            else if (fraction.every(part => part >= 0 && part < 1))
                this.describe(this.elementAt(event).map(Math.floor));
        };
        canvas.onkeydown = event => {
            const move = (...steps) =>
                this.show(this.origin.map((at, side) => at + steps[side] * this.span[side] / 4));
            const action = {
                "+": () => this.zoom(0.5), "-": () => this.zoom(2), "0": () => this.fit(),
                ArrowUp: () => move(-1, 0), ArrowDown: () => move(1, 0),
                ArrowLeft: () => move(0, -1), ArrowRight: () => move(0, 1),
            }[event.key];
            if (action && !event.ctrlKey && !event.metaKey) {
                event.preventDefault();
                action();
            }
        };
        new ResizeObserver(() => this.draw()).observe(canvas);
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    }

    rowLabel(row) {
        return this.data.axis ? unravel(row, this.data.shape.slice(0, this.data.axis)).join(",") : "";
    }

    // In CSS pixels: where the cells start, and their size.
    plot() {
        const left = 8 * this.rowLabel(this.data.rows - 1).length + 8;
        const {clientHeight, clientWidth} = this.canvas;
        return {start: [RULER_HEIGHT, left], size: [clientHeight - RULER_HEIGHT, clientWidth - left]};
    }

    fractionAt(event) {
        const {start, size} = this.plot(), box = this.canvas.getBoundingClientRect();
        return [event.clientY - box.top, event.clientX - box.left]
            .map((at, side) => (at - start[side]) / size[side]);
    }

    elementAt(event) {
        return this.fractionAt(event).map((part, side) => this.origin[side] + part * this.span[side]);
    }

    show(origin, span = this.span) {
        this.span = span;
        this.origin =
            origin.map((at, side) => Math.min(Math.max(at, 0), this.extent[side] - span[side]));
        const ranges = this.origin.map((at, side) =>
            `${Math.floor(at)} to ${Math.ceil(at + span[side] - 1e-6) - 1}`);
        this.range.textContent =
            this.data.rows > 1 ? `rows ${ranges[0]}, columns ${ranges[1]}` : ranges[1];
        this.draw();
    }

    fit() {
        this.show([0, 0], this.extent);
    }

    // A side that already has the larger cells waits for the other, so cells tend to squares.
    zoom(factor, fraction = [0.5, 0.5]) {
        const {size} = this.plot();
        const density = Math.max(...this.span.map((span, side) => span / size[side])) * factor;
        this.showAround(fraction.map((part, side) => this.origin[side] + part * this.span[side]),
                        fraction, size.map(pixels => pixels * density));
    }

    showAround(point, fraction, wanted) {
        const span = wanted.map((count, side) =>
            Math.min(Math.max(count, FEWEST_ELEMENTS), this.extent[side]));
        this.show(point.map((at, side) => at - fraction[side] * span[side]), span);
    }

    visit(flat) {
        const element = unravel(flat, this.extent);
        this.marked = element;
        this.showAround(element.map(at => at + 0.5), [0.5, 0.5],
                        this.plot().size.map(pixels => pixels / 20));
        this.describe(element);
    }

    describe(element) {
        const flat = element[0] * this.data.columns + element[1];
        const cellIn = layer =>
            element.map((at, side) => Math.floor((at - layer.start[side]) / layer.cell[side]));
        const layer = this.layers.findLast(each =>
            cellIn(each).every((at, side) => at >= 0 && at < each.size[side]));
        const [row, column] = cellIn(layer), grade = layer.grades[row * layer.size[1] + column];
        const isCoarse = grade && layer.cell[0] * layer.cell[1] > 1;
        const name = `${this.data.name}[${unravel(flat, this.data.shape).join(", ")}]`;
        this.readout.textContent = this.data.values[flat] ??
            `${name}: ${isCoarse ? `the worst of its ${layer.cell.join(" x ")} cell is ` : ""}` +
            GRADES[grade];
    }

    // The pixels from which to which each of a layer's cells reaches on one side, if it shows.
    reach(layer, side, pixels) {
        const scale = pixels / this.span[side], reaches = [];
        const edge = cell => (layer.start[side] + cell * layer.cell[side] - this.origin[side]) * scale;
        for (let cell = 0; cell < layer.size[side]; cell++) {
            const from = Math.min(Math.max(Math.round(edge(cell)), 0), pixels - 1);
            if (edge(cell + 1) > 0 && edge(cell) < pixels)
                reaches.push([cell, from, Math.min(Math.round(edge(cell + 1)), pixels)]);
        }
        return reaches;
    }

    rasterise(height, width) {
        const worst = new Uint8Array(height * width);
        for (const layer of this.layers) {
            const rows = this.reach(layer, 0, height), columns = this.reach(layer, 1, width);
            if (!rows.length || !columns.length)
                continue;
            // A window replaces the overview only in the pixels that it has to itself.
            const inset = [0, 1].map(side => Number(this.span[side] > [height, width][side]));
            for (let y = rows[0][1] + inset[0]; y < rows.at(-1)[2] - inset[0]; y++)
                worst.fill(0, y * width + columns[0][1] + inset[1],
                           Math.max(y * width + columns.at(-1)[2] - inset[1], 0));
            for (const [row, top, bottom] of rows) {
                for (const [column, left, right] of columns) {
                    const grade = layer.grades[row * layer.size[1] + column];
                    // A lone mismatch in a large tensor gets enough pixels to be seen.
                    for (let y = top; grade && y < Math.min(Math.max(bottom, top + 2), height); y++)
                        for (let x = left; x < Math.min(Math.max(right, left + 2), width); x++)
                            worst[y * width + x] = Math.max(worst[y * width + x], grade);
                }
            }
        }
        return worst;
    }

    draw() {
        const {start, size} = this.plot(), canvas = this.canvas, ratio = devicePixelRatio;
        const [height, width] = size.map(pixels => Math.round(pixels * ratio));
        if (height < 1 || width < 1)
            return;
        canvas.width = canvas.clientWidth * ratio;
        canvas.height = canvas.clientHeight * ratio;
        const context = canvas.getContext("2d"), style = getComputedStyle(canvas);
        const colours = GRADES.map((_, grade) => [
            ...style.getPropertyValue(`--grade${grade}`).match(/\w\w/g).map(hex => parseInt(hex, 16)),
            255]);
        const palette = new Uint32Array(Uint8Array.from(colours.flat()).buffer);
        const image = context.createImageData(width, height);
        const pixels = new Uint32Array(image.data.buffer);
        this.rasterise(height, width).forEach((grade, at) => pixels[at] = palette[grade]);
        context.putImageData(image, start[1] * ratio, start[0] * ratio);
        context.scale(ratio, ratio);
        this.drawGuides(context, style);
    }

    drawGuides(context, style) {
        const {start, size} = this.plot();
        const scale = size.map((pixels, side) => pixels / this.span[side]);
        const place = (at, side) => start[side] + (at - this.origin[side]) * scale[side];
        const each = (side, step, act) => {
            const first = Math.ceil(this.origin[side] / step) * step;
            for (let at = first; at < this.origin[side] + this.span[side]; at += step)
                act(at, place(at, side));
        };
        // Powers of two, so that labels fall on the edges of tiles.
        const step = (side, pixels) => 2 ** Math.max(Math.ceil(Math.log2(pixels / scale[side])), 0);
        context.fillStyle = style.getPropertyValue("--paper");
        if (Math.min(...scale) >= 8) {
            each(0, 1, (_, y) => context.fillRect(start[1], Math.round(y), size[1], 1));
            each(1, 1, (_, x) => context.fillRect(Math.round(x), start[0], 1, size[0]));
        }
        context.fillStyle = style.getPropertyValue("--faint");
        context.font = "12px monospace";
        context.textBaseline = "top";
        each(1, step(1, 8 * `${this.data.columns}`.length + 24), (column, x) => {
            context.fillRect(Math.round(x), 0, 1, RULER_HEIGHT);
            context.fillText(column, x + 3, 2);
        });
        context.textAlign = "right";
        each(0, step(0, 20), (row, y) => {
            if (y + 12 < start[0] + size[0])
                context.fillText(this.rowLabel(row), start[1] - 5, y + 1);
        });
        if (!this.marked || Math.min(...scale) < 4)
            return;
        context.strokeStyle = style.getPropertyValue("--link");
        context.lineWidth = 3;
        context.strokeRect(place(this.marked[1], 1), place(this.marked[0], 0), scale[1], scale[0]);
    }
}

// A map is built when its section is first open, since a page may have a hundred.
for (const section of document.querySelectorAll(".case")) {
    section.ontoggle = () => {
        for (const figure of section.open ? section.querySelectorAll(".map") : [])
            figure.map ??= new TensorMap(figure);
    };
    section.open ||= section.matches(":only-of-type");
    section.ontoggle();
}

function openLinkedSection() {
    const section = document.getElementById(location.hash.slice(1));
    if (section)
        section.open = true;
}
addEventListener("hashchange", openLinkedSection);
openLinkedSection();
