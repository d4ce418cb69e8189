ALTER TABLE issue ADD CONSTRAINT known_step CHECK (step IN (
    'preparing', 'building', 'checking', 'reviewing', 'approval', 'merging', 'publishing', 'published',
    'researching', 'taken', 'receiving', 'tidying', ''
));
