// Runs before the page for PageTest. With ?held, stacks wait as they do on a large trace's first opening.
if (location.search === '?held') {
  const released = new Promise((release) => (window.releaseStacks = release));
  const send = window.fetch;
  window.fetch = async (route, options) => {
    if (options.body?.includes('"name":"stack"')) await released;
    return send(route, options);
  };
}
