import { execFile } from 'node:child_process';

export interface ToolOptions {
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  cwd?: string;
}

const TIMEOUT_MS = 20 * 60_000;
const QUOTED_LINES = 6;

/** Runs a program to its end and gives its output. A failure's message quotes the last lines that it printed. */
export function runTool(command: string, args: string[], { env, signal, cwd }: ToolOptions): Promise<string> {
  return new Promise((resolve, reject) => {
    const limits = { timeout: TIMEOUT_MS, maxBuffer: 64 * 1024 * 1024 };
    const child = execFile(command, args, { env, signal, cwd, ...limits }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout + stderr);
      const lastLines = (stderr.trim() || stdout.trim()).split('\n').slice(-QUOTED_LINES).join('\n');
      const summary = `${command} failed (${error.signal ?? error.code})`;
      reject(new Error(lastLines ? `${summary}:\n${lastLines}` : summary, { cause: error }));
    });
    // Nobody is there to answer a prompt.
    child.stdin?.end();
  });
}
