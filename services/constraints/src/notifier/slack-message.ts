import type { JsonObject } from '@reeve/json';
import { adviceOf, headlineOf, type Message } from './message.ts';

/** Slack's limit for a field. That for a section's own text is higher. */
const MAX_TEXT_LENGTH = 2_000;

/** In plain text, what a user wrote can neither mention a channel nor pose as a link. */
const plain = (text: string): JsonObject => ({
  type: 'plain_text',
  text: text.slice(0, MAX_TEXT_LENGTH),
  emoji: false,
});

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** The body for an incoming webhook. */
export function slackMessageOf(message: Message): JsonObject {
  const { namespace, workload, constraint, severity, reason } = message;
  const headline = headlineOf(message);
  const facts = {
    Namespace: namespace,
    Workload: workload && `${workload.kind}/${workload.name}`,
    Constraint: constraint.name,
    Severity: severity,
    Effect: constraint.effect,
  };
  const fields = Object.entries(facts).flatMap(([name, value]) => (value ? [plain(`${name}: ${value}`)] : []));
  const paragraphs = [reason || constraint.summary, adviceOf(message)].filter(Boolean);
  return {
    text: escaped(namespace ? `${namespace}: ${headline}` : headline),
    mrkdwn: false,
    blocks: [
      { type: 'section', text: plain(headline), fields },
      ...paragraphs.map((paragraph) => ({ type: 'section', text: plain(paragraph) })),
    ],
  };
}
