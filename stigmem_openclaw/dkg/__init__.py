"""An OriginTrail DKG v10 node as a second home for working memory."""
