import { parseAdmissionRequest, type AdmissionRequest } from '@reeve/api';
import type { Bus } from '@reeve/bus';
import * as z from 'zod';

const SUBJECT = 'reeve.advice';
const FORMAT = 1;

const questionSchema = z.object({ format: z.literal(FORMAT), request: z.unknown() });
const answerSchema = z.object({ warnings: z.array(z.string()) });

/** The warnings for a request, from any replica of the constraints service. */
export async function askAdvice(
  bus: Pick<Bus, 'ask'>,
  request: AdmissionRequest,
  timeoutMs: number,
): Promise<string[]> {
  const answer = await bus.ask(SUBJECT, JSON.stringify({ format: FORMAT, request }), timeoutMs);
  return answerSchema.parse(JSON.parse(answer)).warnings;
}

/** Answers `askAdvice` until the signal aborts. */
export function serveAdvice(
  bus: Pick<Bus, 'serve'>,
  advise: (request: AdmissionRequest) => Promise<string[]>,
  signal: AbortSignal,
): Promise<void> {
  const answer = async (text: string): Promise<string> => {
    const request = parseAdmissionRequest(questionSchema.parse(JSON.parse(text)).request);
    return JSON.stringify({ warnings: await advise(request) });
  };
  return bus.serve(SUBJECT, answer, signal);
}
