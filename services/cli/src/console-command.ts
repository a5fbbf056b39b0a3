import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Command } from 'commander';
import { addClusterOptions, withInstallation } from './cluster-options.ts';
import { printable } from './printable.ts';

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer' };

function openInBrowser(link: string): void {
  const opener = process.env.BROWSER || (OPENERS[process.platform] ?? 'xdg-open');
  spawn(opener, [link], { stdio: 'ignore', detached: true })
    .on('error', () => console.error(`Could not run ${opener}: open the link yourself.`))
    .unref();
}

function openConsole({ open }: { open: boolean }, command: Command): Promise<void> {
  return withInstallation(command, async (installation) => {
    const { signInLink } = await import('@reeve/console');
    const url = await installation.reach('console');
    const { link, user } = await signInLink(url, await installation.identity());
    console.error(`This link signs in as ${printable(user)}. It works once, within five minutes.`);
    console.log(link);
    if (open) openInBrowser(link);
    if (!installation.isForwarding) return;
    console.error('Forwarding a port to the console. Ctrl-C stops that.');
    await Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  });
}

export function addConsoleCommand(program: Command): void {
  addClusterOptions(program.command('console').description("Open the console, signed in as the kubeconfig's user"))
    .option('--no-open', 'Only print the link')
    .action(openConsole);
}
