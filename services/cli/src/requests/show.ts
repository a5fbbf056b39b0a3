import { describeObject } from '@reeve/api';
import { RequestInspector, type FailingRequest, type RequestDetail, type StoredRequest } from '@reeve/requests';
import type { Command } from 'commander';
import { withInstallation } from '../cluster-options.ts';
import { printData, printLines, tableLines } from '../output.ts';
import type { RequestFlags } from './command.ts';
import { explainPauses } from './held.ts';

export const notFound = (name: string): Error =>
  new Error(
    `no request ${JSON.stringify(name)}: it has completed or was dropped, or the id is wrong. From a log line, give "request", not "id"`,
  );

const section = (title: string, rows: string[][]): string[] =>
  rows.length > 0 ? ['', `${title}:`, ...tableLines(rows).map((line) => `  ${line}`)] : [];

function failureRows({ error, attempts, since, nextAttempt, id }: FailingRequest): string[][] {
  return [
    ['Error:', error],
    ['Attempts:', String(attempts)],
    ['Since:', since],
    ['Next attempt:', nextAttempt],
    ['Log id:', id],
  ];
}

function messageRow({ sequence, subject, storedAt, body }: StoredRequest): string[] {
  const stored = new Date(storedAt).toISOString();
  const lane = subject.split('.')[3] ?? '';
  return [String(sequence), lane, stored, body?.cause ?? 'unreadable', body?.rules.join() || '-', body?.id ?? '-'];
}

function describe({ id, key, policy, trigger, state, shard, ...request }: RequestDetail): string[] {
  const { failures, stored, messages, outputs } = request;
  const heading = stored.length > 0 ? [['SEQUENCE', 'LANE', 'STORED', 'CAUSE', 'RULES', 'LOG ID']] : [];
  return [
    ...tableLines([
      ['Id:', id],
      ['Key:', key],
      ['Policy:', describeObject(policy)],
      ['Trigger:', describeObject(trigger)],
      ['State:', state],
      ['Shard:', String(shard)],
    ]),
    ...failures.flatMap((failure) => section('Failure', failureRows(failure))),
    ...section(`Messages (${stored.length} of ${messages}; -o yaml has the bodies)`, [
      ...heading,
      ...stored.map(messageRow),
    ]),
    ...section(
      'Outputs',
      outputs.map((output) => [
        describeObject(output),
        output.rule && `rule ${output.rule}`,
        output.created ? 'created' : 'was there before',
      ]),
    ),
  ];
}

export function showRequest(name: string, command: Command): Promise<void> {
  const { output } = command.opts<RequestFlags>();
  return withInstallation(command, async (installation) => {
    const request = await new RequestInspector(await installation.connect('reader')).show(name);
    if (!request) throw notFound(name);
    if (output === 'json' || output === 'yaml') return printData(request, output);
    printLines(describe(request));
    await explainPauses(installation, [request]);
  });
}
