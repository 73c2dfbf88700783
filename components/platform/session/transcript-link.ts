export function transcriptPath(sessionId: string, seq?: number): string {
  return `/sessions/${sessionId}${seq === undefined ? '' : `?seq=${seq}`}`;
}
