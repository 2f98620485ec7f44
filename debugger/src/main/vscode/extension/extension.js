const vscode = require('vscode');

/**
 * Has VS Code start `copal dap` for each session of the type "copal".
 * @param {import('vscode').ExtensionContext} context
 */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugAdapterDescriptorFactory('copal', {
      createDebugAdapterDescriptor: (session) =>
        new vscode.DebugAdapterExecutable(vscode.workspace.getConfiguration('copal').get('path', 'copal'), ['dap'], {
          cwd: session.workspaceFolder?.uri.fsPath,
        }),
    }),
  );
};
