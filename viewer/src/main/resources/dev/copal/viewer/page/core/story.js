// What `why` and `check` tell of the run. It is empty until the Findings tab has asked.
import { jump } from './place.js';
import { Signal } from './signal.js';

/** @import { StoryEvent } from './rows.js' */

export const story = new Signal(/** @type {StoryEvent[]} */ ([]));

/** @param {StoryEvent} event */
export const isBad = ({ role }) => role === 'failure' || role === 'cause' || role === 'error';

/** @param {StoryEvent} event */
export const visit = ({ time, tid }) => jump(time, { tid });
