// The mouse on the timeline: a click goes somewhere, a drag moves it, the wheel zooms, and resting explains.
import { explain, hideTooltip } from '../core/tooltip.js';
import { range, showRange, zoom } from './range.js';
import { GUTTER } from './scene.js';

/** @import { Scene } from './scene.js' */

const DRAG_PIXELS = 4;
const WHEEL_PIXELS_TO_DOUBLE = 160;
const PIXELS_PER_WHEEL_LINE = 30;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {() => Scene} scene as last drawn
 * @param {(pixels: number) => void} scrollCalls
 */
export function followPointer(canvas, scene, scrollCalls) {
  /** @type {{x: number, y: number, from: number, moved: boolean} | null} */
  let drag = null;
  /** The first click of two may move what is under the pointer. @type {import('./scene.js').Target | undefined} */
  let clicked;
  const target = (/** @type {MouseEvent} */ event) => scene().targetAt(event.offsetX, event.offsetY);
  const width = () => range().to - range().from;
  canvas.onpointerdown = (event) => {
    drag = { x: event.clientX, y: event.clientY, from: range().from, moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!drag || event.buttons === 0) return explain(event, target(event)?.lines);
    drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > DRAG_PIXELS;
    if (!drag.moved) return;
    hideTooltip();
    scrollCalls(drag.y - event.clientY);
    drag.y = event.clientY;
    showRange(drag.from - (event.clientX - drag.x) * scene().ticksPerPixel, width());
  };
  canvas.onpointerleave = hideTooltip;
  canvas.onclick = (event) => {
    if (drag?.moved || event.detail > 1) return;
    clicked = target(event);
    clicked?.click?.();
  };
  canvas.ondblclick = (event) => {
    if (!clicked?.zoom) return zoom(1 / 4, scene().timeAt(event.offsetX));
    const { from, to } = clicked.zoom;
    showRange(from - (to - from) / 20, (to - from) * 1.1);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE;
    const [across, down] = [event.deltaX * scale, event.deltaY * scale];
    if (event.shiftKey || event.offsetX < GUTTER) scrollCalls((down || across) / 2);
    else if (Math.abs(across) > Math.abs(down)) showRange(range().from + across * scene().ticksPerPixel, width());
    else zoom(2 ** (down / WHEEL_PIXELS_TO_DOUBLE), scene().timeAt(event.offsetX));
  };
}
