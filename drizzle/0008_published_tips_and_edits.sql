CREATE TABLE `uncopied_edits` (
	`session_id` text PRIMARY KEY NOT NULL,
	`seq` integer NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
ALTER TABLE `archive_notes` ADD `published_tips` text;--> statement-breakpoint
ALTER TABLE `archive_notes` DROP COLUMN `published`;