import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { api, hasStatus } from '@/components/platform/api';
import { toastError } from '@/components/ui/toast';
import type { ApprovalAnswer } from '@/lib/protocol/approvals';

export type Answering = UseMutationResult<unknown, Error, ApprovalAnswer>;

export function useAnswering(approvalId: string, onAnswered: (() => void) | undefined): Answering {
  return useMutation({
    mutationFn: (answer) => api.post('/approvals/{id}', { id: approvalId, body: answer }),
    onSuccess: onAnswered,
    // Someone else was first, so the card is about to go, and its message with it.
    onError: (error) => hasStatus(error, 409) && toastError(error),
  });
}
