// Runs in the page for ViewerSpeedTest, so that the times leave out the driver's.
const find = (selector) => document.querySelector(selector);
const idle = () => document.body.ariaBusy === 'false';

/** The time at which a condition held and the page had been drawn. */
async function until(condition) {
  const changes = { subtree: true, attributeFilter: ['aria-busy'] };
  while (!condition()) {
    // Polling often would itself slow the page.
    const { promise, resolve } = Promise.withResolvers();
    const observer = new MutationObserver(resolve);
    observer.observe(document.body, changes);
    setTimeout(resolve, 50);
    await promise;
    observer.disconnect();
  }
  await new Promise(requestAnimationFrame);
  const error = find('.status .error');
  if (error) throw new Error(error.textContent);
  return Date.now();
}

/** The ruler and the threads' lanes are drawn together with the outcome. */
async function opening() {
  return [
    ['first paint', await until(() => find('#outcome button') || idle())],
    ['stack and code', await until(() => (find('#stack tr') && find('#code .line')) || idle())],
    ['everything', await until(idle)],
  ];
}

function enter(input, text, event) {
  input.value = text;
  input.dispatchEvent(new Event(event));
  return true;
}

/** One click of each kind that the page offers, from a share of the way through the run. */
async function round(share) {
  const { run } = await import(new URL('core/run.js', location.href));
  const click = (selector) => () => {
    const all = document.querySelectorAll(selector);
    all[Math.floor(share * all.length)]?.click();
    return all.length > 0;
  };
  const press = (key) => () => {
    dispatchEvent(new KeyboardEvent('keydown', { key }));
    return true;
  };
  const actions = {
    'a time': () => enter(find('#time'), String(Math.floor(run.first + share * (run.last - run.first))), 'change'),
    'step line': press('n'),
    'step back': press('N'),
    'step instr': press('i'),
    frame: click('#stack tr:not(.current)'),
    local: click('#locals tr.clickable'),
    register: click('#registers tr.clickable'),
    memory: click('#memory tr.clickable'),
    function: click('#code .note .link'),
    line: click('#code .line.current.clickable'),
    'row of a list': click('#details .pager tr.clickable'),
    'step out': press('f'),
    'zoom in': press('+'),
    'zoom out': press('0'),
    output: click('#output tr.clickable:not(.current)'),
    search: () => enter(find('#search input'), ['alloc', 'str', 'init'][Math.floor(share * 3)], 'input'),
  };
  const times = [];
  for (const [kind, act] of Object.entries(actions)) {
    const start = Date.now();
    if (!act()) continue;
    await new Promise((resume) => setTimeout(resume));
    const panes = await until(() => !find('body [aria-busy=true]:not(#timeline)'));
    times.push([kind, panes - start, (await until(idle)) - start]);
  }
  enter(find('#search input'), '', 'input');
  return times;
}
