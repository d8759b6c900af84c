#![no_main]

joblens_fuzz::target!(lines, mutate::text);
