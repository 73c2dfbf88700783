CREATE TABLE `archive_notes` (
	`session_id` text PRIMARY KEY NOT NULL,
	`published` integer NOT NULL,
	`env_files` text NOT NULL,
	FOREIGN KEY (`session_id`) REFERENCES `sessions`(`id`) ON UPDATE no action ON DELETE cascade
);
