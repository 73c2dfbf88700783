export { Entry as default } from '@/components/pages/entry';
