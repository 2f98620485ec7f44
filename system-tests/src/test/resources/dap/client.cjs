// For .ci/check-adapter.
const assert = require('node:assert/strict');
const { DebugClient } = require('@vscode/debugadapter-testsupport');

const [copal, program, path] = process.argv.slice(2);

async function main() {
  const client = new DebugClient(copal, 'dap', 'copal');
  client.defaultTimeout = 60000;
  await client.start();
  const [, , stack] = await client.hitBreakpoint({ program }, { path, line: 12 });
  const { threads } = (await client.threadsRequest()).body;
  const threadId = threads[0].id;
  const frameId = stack.body.stackFrames[0].id;
  assert.equal((await client.evaluateRequest({ expression: 'weight', frameId })).body.result, '1');

  await Promise.all([client.nextRequest({ threadId }), client.assertStoppedLocation('step', { line: 13 })]);
  await Promise.all([client.stepBackRequest({ threadId }), client.assertStoppedLocation('step', { line: 12 })]);
  await assert.rejects(client.scopesRequest({ frameId: 999 }), /no frame 999/);
  await client.stop();
}

main();
