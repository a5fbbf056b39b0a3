import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = Number(execFileSync('getconf', ['CLK_TCK']));

export interface Usage {
  cpuSeconds: number;
  residentMib: number;
  /** The most that the process has held since it started. */
  peakMib: number;
}

/** From Linux's /proc. */
export function usageOf(pid: number): Usage {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const mib = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /, '')
    .split(' ')
    .slice(11, 13)
    .map(Number);
  return { cpuSeconds: (user! + system!) / TICKS_PER_SECOND, residentMib: mib('VmRSS'), peakMib: mib('VmHWM') };
}
